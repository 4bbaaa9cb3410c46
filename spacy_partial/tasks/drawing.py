"""Frames and relations as arcs for displaCy."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from spacy.tokens import Span

from .relation import Relation
from .srl import Frame
from .temporal import TemporalRelation


def to_displacy(items: Iterable[Frame | Relation | TemporalRelation]) -> list[dict[str, Any]]:
    """For `displacy.render(..., manual=True)`: a picture for each frame, and one for relations."""
    items = list(items)
    pictures = [
        _picture(
            [(item.predicate, argument, argument.label_) for argument in item.arguments],
            item.predicate,
        )
        for item in items
        if isinstance(item, Frame)
    ]
    arcs = [item[:3] for item in items if isinstance(item, Relation | TemporalRelation)]
    return pictures + ([_picture(arcs)] if arcs else [])


def _picture(arcs: Sequence[tuple[Span, Span, str]], *also: Span) -> dict[str, Any]:
    """Only the linked spans are drawn, each as one word. displaCy escapes words but not labels."""
    spans = {
        (span.start, span.end): span for span in [*also, *(s for arc in arcs for s in arc[:2])]
    }
    numbers = {key: k for k, key in enumerate(sorted(spans))}
    drawn = []
    for source, target, label in arcs:
        tail, head = numbers[source.start, source.end], numbers[target.start, target.end]
        direction = "right" if tail < head else "left"
        if tail != head:
            drawn.append(
                {
                    "start": min(tail, head),
                    "end": max(tail, head),
                    "label": escape(label),
                    "dir": direction,
                }
            )

    def tag(span: Span) -> str:
        """An entity's type. A frame's arcs have its labels already."""
        return "" if also else escape(span.label_)

    return {
        "words": [{"text": spans[key].text, "tag": tag(spans[key])} for key in numbers],
        "arcs": drawn,
    }

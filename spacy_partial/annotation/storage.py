"""Marks as spans of a span group.

Only a span's label and `kb_id` survive everything that spaCy does to a Doc. The label holds the
label set, and `kb_id` the rest as JSON. Offsets there are relative, because `Doc.from_docs` moves
spans. The span covers whole tokens, and `trim` says how far inside them the mark's edges lie.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from spacy.tokens import Doc, Span, SpanGroup

from ..errors import InputError, quote
from ..spacy_internals import span_fields
from .makers import format_version
from .marks import Firm, Mark, label_set

FORMAT_VERSION = 3  # see `format_version`

_CACHED = 4096
_MEANINGS: dict[tuple[int, int], tuple[Any, ...]] = {}  # of a label and a `kb_id`


def group_name(task: str) -> str:
    return f"partial_{task}"


def to_spans(doc: Doc, marks: Iterable[Mark]) -> Iterator[Span]:
    token_starts: list[int] = []
    for mark in marks:
        span = doc.char_span(mark.start, mark.end)
        if span is None:
            token_starts = token_starts or [token.idx for token in doc]
            first = bisect_right(token_starts, mark.start) - 1
            span = doc[first : bisect_left(token_starts, mark.end)]
        relative = mark.shifted(-mark.start) if mark.options or mark.link else mark
        trim = (mark.start - span.start_char, span.end_char - mark.end)
        span.label_ = "|".join(mark.labels)
        maker = format_version(mark), mark.source, mark.by, mark.chosen, mark.probability
        span.kb_id_ = _encode(mark.kind, *maker, trim, relative.options, relative.link)
        yield span


def from_spans(group: SpanGroup) -> list[Mark]:
    marks, strings = [], group.doc.vocab.strings
    for start, end, label, kb_id in span_fields(group):
        if (meaning := _MEANINGS.get((label, kb_id))) is None:
            if len(_MEANINGS) > _CACHED:
                _MEANINGS.clear()
            meaning = label_set(strings[label]), *_decode(strings[kb_id])
            _MEANINGS[label, kb_id] = meaning
        labels, kind, source, by, chosen, probability, (left, right), options, link = meaning
        start, end = start + left, end - right
        options = options and tuple(option.shifted(start) for option in options)
        link = link and (start + link[0], start + link[1])
        marks.append(Mark(kind, start, end, labels, source, probability, options, link, by, chosen))
    return marks


@lru_cache(maxsize=_CACHED)
def _encode(
    kind: str,
    version: int,
    source: str,
    by: str | None,
    chosen: str | None,
    probability: float | None,
    trim: tuple[int, int],
    options: tuple[Mark, ...],
    link: tuple[int, int] | None,
) -> str:
    fields = {
        "v": version,
        "kind": kind,
        "source": source,
        "by": by,
        "chosen": chosen,
        "probability": probability,
        "trim": trim if any(trim) else None,
        "options": [(option.start, option.end, option.labels) for option in options] or None,
        "link": link,
    }
    return json.dumps({key: value for key, value in fields.items() if value is not None})


def _decode(kb_id: str) -> tuple[Any, ...]:
    try:
        fields = json.loads(kb_id)
        version = fields["v"]
    except (ValueError, TypeError, KeyError):
        raise InputError(
            f"A span group of marks holds a span that is no mark (its kb_id is {quote(kb_id)}). "
            "Write marks with spacy_partial.Annotation."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(f"These marks have format version {version}. Upgrade spacy_partial.")
    options = tuple(
        Mark("span", start, end, tuple(labels)) for start, end, labels in fields.get("options", ())
    )
    trim, link = fields.get("trim", (0, 0)), fields.get("link")
    probability = fields.get("probability")
    if probability is not None and version < 3:
        probability = Firm(probability)
    maker = fields["source"], fields.get("by"), fields.get("chosen"), probability
    return fields["kind"], *maker, trim, options, link


def read_marks(doc: Doc, task: str) -> list[Mark]:
    group = doc.spans.get(group_name(task))
    return from_spans(group) if group else []

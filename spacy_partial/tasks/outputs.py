"""Where components write what spaCy has no attribute for: span groups, and `doc.user_data`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.tokens import Doc, SpanGroup, Token

from ..annotation import Mark
from ..annotation.storage import from_spans, group_name, to_spans
from ..registry import TASKS

PROBABILITIES = "spacy_partial.probabilities."  # and a name: a key in `doc.user_data`


def output_group(task: str) -> str:
    return f"{group_name(task)}_output"


def write_output(doc: Doc, task: str, marks: Sequence[Mark], **attrs: Any) -> None:
    """Into the span group `partial_TASK_output`, so that any DocBin holds them."""
    # In `kb_id`, each probability would stay in the vocabulary as a string.
    spans = list(to_spans(doc, (mark._replace(probability=None) for mark in marks)))
    attrs["scores"] = [mark.probability for mark in marks]
    name = output_group(task)
    doc.spans[name] = SpanGroup(doc, name=name, attrs=attrs, spans=spans)


def read_output(doc: Doc, task: str) -> list[Mark]:
    group = doc.spans.get(output_group(task))
    if not group:
        return []
    scores = group.attrs.get("scores") or [None] * len(group)  # `Doc.from_docs` drops attrs
    return [mark._replace(probability=score) for mark, score in zip(from_spans(group), scores)]


def write_token_probabilities(doc: Doc, name: str, probabilities: list[float | None]) -> None:
    doc.user_data[f"{PROBABILITIES}{name}"] = probabilities


def token_probabilities(doc: Doc, name: str) -> Sequence[float | None]:
    """All None if we wrote none, or the tokens have changed since."""
    stored = doc.user_data.get(f"{PROBABILITIES}{name}", ())
    return stored if len(stored) == len(doc) else [None] * len(doc)


def token_probability(name: str, token: Token) -> float | None:
    return token_probabilities(token.doc, name)[token.i]


def span_at(doc: Doc, start: int, end: int, label: str = "") -> Any:
    return doc.char_span(start, end, label, alignment_mode="expand")


def register_extensions() -> None:
    """Define `doc._.frames` and the rest, unless they are defined. Our components do it too."""
    for task in TASKS.values():
        define_extensions(task.extensions)


def define_extensions(extensions: Iterable[tuple[Any, str, Callable]]) -> None:
    for owner, name, getter in extensions:
        if not owner.has_extension(name):
            owner.set_extension(name, getter=getter)

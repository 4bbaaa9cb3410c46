"""Where components write what spaCy has no attribute for: span groups."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

from spacy.tokens import Doc, SpanGroup, Token

from ..annotation import Mark
from ..annotation.storage import from_spans, group_name, to_spans
from ..errors import listing
from ..registry import TASKS
from .groups import FollowingMarks
from .predictions import BY, SCORES, Key, Prediction, predictions, probability_of, warn_of_loss

PROBABILITIES = "spacy_partial.probabilities."  # and a name: earlier releases' key in `user_data`


def output_group(task: str) -> str:
    return f"{group_name(task)}_output"


def write_output(
    doc: Doc, task: str, marks: Sequence[Mark], by: str, adds: bool = False, **attrs: Any
) -> None:
    """Into the span group `partial_TASK_output`, so that any DocBin holds them.

    by: the component's name. adds: whether the marks can stand beside another component's.
    """
    attrs[BY], others = by, _of_others(doc, task, by)
    if others and adds:
        taken = {mark._replace(probability=None) for mark in others}
        marks = [mark for mark in marks if mark._replace(probability=None) not in taken]
        attrs[BY], marks = [*others.values(), *[by] * len(marks)], [*others, *marks]
    elif others:
        warnings.warn(
            f"{by} replaced the {task} predictions of {listing(sorted({*others.values()}))}, "
            "since a Doc holds one set. To have both, run each component on a copy of the Doc.",
            stacklevel=1,
        )
    # In `kb_id`, each probability would stay in the vocabulary as a string.
    spans = list(to_spans(doc, (mark._replace(probability=None) for mark in marks)))
    attrs[SCORES] = [mark.probability for mark in marks]
    name = output_group(task)
    doc.spans[name] = FollowingMarks(doc, name, attrs, spans)


def _of_others(doc: Doc, task: str, component: str) -> dict[Mark, str]:
    """Each with its component's name, which earlier releases did not record."""
    group = doc.spans.get(output_group(task))
    if group is None or not component or not (by := group.attrs.get(BY)) or by == component:
        return {}
    found = zip(read_output(doc, task), repeat(by) if isinstance(by, str) else by)
    return {mark: name for mark, name in found if name != component}


def read_output(doc: Doc, task: str) -> list[Mark]:
    group = doc.spans.get(output_group(task))
    if group is None or SCORES not in group.attrs:
        warn_of_loss(f"{task} {'findings' if group is None else 'probabilities'}")
    if not group:
        return []
    scores = group.attrs.get(SCORES) or [None] * len(group)
    return [mark._replace(probability=score) for mark, score in zip(from_spans(group), scores)]


def record_group(doc: Doc, name: str) -> SpanGroup | None:
    """The group with no spans whose `attrs` record the entities, tags or words that we found."""
    return doc.spans.data.get(f"partial_{name}_probabilities")


def write_record(doc: Doc, name: str, attrs: dict[str, Any]) -> None:
    key = f"partial_{name}_probabilities"
    doc.spans.data[key] = SpanGroup(doc, name=key, attrs=attrs)  # past two layers of Python
    if doc.user_data:
        doc.user_data.pop(f"{PROBABILITIES}{name}", None)


def token_predictions(doc: Doc, name: str) -> list[Prediction | None]:
    """None for a token that we did not predict as it now is."""
    if (found := predictions(record_group(doc, name))) is not None:
        return [found.get(_token_key(name, token)) for token in doc]
    return [Prediction(p) for p in _earlier_probabilities(doc, name)] or [None] * len(doc)


def token_probabilities(doc: Doc, name: str) -> list[float | None]:
    return [each and each.probability for each in token_predictions(doc, name)]


def token_probability(name: str, token: Token) -> float | None:
    group = record_group(token.doc, name)
    if group is None and (earlier := _earlier_probabilities(token.doc, name)):
        return earlier[token.i]
    return probability_of(group, _token_key(name, token), f"{name} probabilities")


def _token_key(name: str, token: Token) -> Key:
    """`name` is an attribute of tokens, unless they have no label."""
    return token.idx, token.idx + len(token), getattr(token, name, 0)


def _earlier_probabilities(doc: Doc, name: str) -> Sequence[float | None]:
    stored = doc.user_data.get(f"{PROBABILITIES}{name}", ())
    return stored if len(stored) == len(doc) else ()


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

"""The record of what our components predicted, how surely, and which of them did.

It tells our guesses from what a person or another component set. It lies in the `attrs` of a span
group, which every DocBin keeps, and goes by characters, which retokenising leaves alone.
"""

import warnings
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

from spacy.strings import get_string_id
from spacy.tokens import SpanGroup

from ..errors import InputError

SCORES = "scores"  # as spaCy's `spancat` names them
# One flat list, for speed: the version, then all starts, all ends and all labels' hashes.
_PREDICTED, _VERSION = "spacy_partial.predicted", 2
BY = "spacy_partial.by"  # a component's name, or a list with one for each prediction

Key = tuple[int, int, int]  # start, end and the label's hash


class Prediction(NamedTuple):
    """by: the component's name, which earlier releases left empty."""

    probability: float | None
    by: str = ""

    def is_of(self, component: str) -> bool:
        return not self.by or not component or self.by == component

    def is_guess_of(self, component: str) -> bool:
        """What a component was given, it records as certain."""
        return self.probability not in (None, 1.0) and self.is_of(component)


def record(
    columns: tuple[Sequence[int], Sequence[int], Sequence[int]],
    probabilities: list[float | None],
    component: str,
    earlier: Mapping[Key, Prediction] | None = None,
) -> dict[str, Any]:
    """The `attrs` for predictions in the order of the text, given as the columns of their keys.

    What another component predicted `earlier` stays that one's, with its probability.
    """
    by: str | list[str] = component
    if earlier and (kept := {k: p for k, p in earlier.items() if not p.is_of(component)}):
        rows = [kept.get(key, (p, component)) for key, p in zip(zip(*columns), probabilities)]
        probabilities, by = [row[0] for row in rows], [row[1] for row in rows]
    starts, ends, labels = columns
    return {SCORES: probabilities, _PREDICTED: [_VERSION, *starts, *ends, *labels], BY: by}


def predictions(group: SpanGroup | None) -> dict[Key, Prediction] | None:
    """None if the group has no record."""
    if group is None or _PREDICTED not in group.attrs:
        return None
    keys, by = zip(*_columns(group.attrs[_PREDICTED])), group.attrs.get(BY, "")
    scores = chain(group.attrs.get(SCORES, ()), repeat(None))
    return dict(zip(keys, map(Prediction, scores, repeat(by) if isinstance(by, str) else by)))


def recorded_keys(group: SpanGroup) -> list[Sequence[int]]:
    """The columns that `record` was given."""
    return _columns(group.attrs[_PREDICTED])


def probability_of(group: SpanGroup | None, key: Key, what: str) -> float | None:
    """That of one prediction, with no pass over the others."""
    if group is None or _PREDICTED not in group.attrs:
        warn_of_loss(what)
        return None
    stored = group.attrs[_PREDICTED]
    count = _count(stored)
    at = bisect_left(stored, key[0], 1, 1 + count)
    return group.attrs[SCORES][at - 1] if at <= count and tuple(stored[at::count]) == key else None


def forget(group: SpanGroup, keys: set[Key]) -> None:
    """Take these out of the group's record, if it has one."""
    if (found := predictions(group)) is not None:
        rows = [(*key, each.by) for key, each in found.items() if key not in keys]
        starts, ends, labels, by = ([row[k] for row in rows] for k in range(4))
        group.attrs.update({_PREDICTED: [_VERSION, *starts, *ends, *labels], BY: by})


def warn_of_loss(what: str) -> None:
    warnings.warn(
        f"This Doc has no {what} from spacy_partial. Either no such component has run on it, or "
        "it was made by Span.as_doc, which drops findings and probabilities, or by "
        "Doc.from_docs, which drops probabilities. Read them from the original Doc, or run the "
        "pipeline on this one.",
        stacklevel=1,
    )


def _columns(stored: Sequence[Any]) -> list[Sequence[int]]:
    if not stored or not isinstance(stored[0], int):  # version 1 had a triple for each chunk
        triples = [(start, end, get_string_id(label)) for start, end, (label,) in stored]
        return list(zip(*triples))
    count = _count(stored)
    return [stored[1 + k * count : 1 + (k + 1) * count] for k in range(3)]


def _count(stored: Sequence[int]) -> int:
    if stored[0] > _VERSION:
        raise InputError(
            f"These predictions have format version {stored[0]}. Upgrade spacy_partial."
        )
    return len(stored) // 3

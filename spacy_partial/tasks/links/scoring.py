"""Comparing predicted links with gold ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...annotation import Mark
from ...structures import Allowed
from ..base import Comparison, Stage
from ..counts import Counts, Verdict
from ..features.tokens import Grid
from .anchors import anchors_of
from .places import Link


def label_judge(gold: Allowed, nothing: int | None) -> Callable[[np.ndarray], Counts]:
    """`count_links`, for a label on each variable."""
    said = {
        variable: frozenset() if row.all() else frozenset(np.flatnonzero(row).tolist())
        for variable, row in enumerate(gold.mask)
    }
    return lambda labels: count_links(said, dict(enumerate(labels.tolist())), nothing)


def label_sets(said: Iterable[tuple[tuple, Sequence[str]]]) -> dict[tuple, frozenset[str]]:
    """Each link's labels, where marks are listed by falling precedence. Empty means unknown."""
    sets: dict[tuple, frozenset[str]] = {}
    for link, labels in said:
        earlier = sets.get(link, frozenset())
        sets[link] = earlier.intersection(labels) or earlier or frozenset(labels)
    return sets


def count_links(
    gold: Mapping, predicted: Mapping, nothing: object = None, impossible: Iterable = ()
) -> Counts:
    """Compare a label for each predicted link with a label set for each gold one.

    A label in the set is right. `nothing` is the label that means no link. Of the predicted links
    that are not gold, only those in `impossible` are wrong.
    """
    known = {link: labels for link, labels in gold.items() if labels}
    found = {link: label for link, label in predicted.items() if label != nothing}
    right = {link for link, label in found.items() if label in known.get(link, ())}
    return Counts(
        right=len(right),
        wrong=len((found.keys() & {*known, *impossible}) - right),
        predicted=len(found),
        gold=sum(nothing not in labels or link in right for link, labels in known.items()),
        agreeing=sum(predicted.get(link, nothing) in labels for link, labels in known.items()),
        known=len(known),
        variables=len(gold),
    )


def link_verdicts(
    gold: Mapping, predicted: Mapping, nothing: object = None, impossible: Iterable = ()
) -> Iterator[tuple[Any, tuple[str, ...], str]]:
    """What `count_links` counts: each link, with its labels and the outcome of a `Verdict`."""
    refuted = set(impossible)
    for link, label in predicted.items():
        if label != nothing:
            labels = gold.get(link, ())
            otherwise = "wrong" if labels or link in refuted else "unjudged"
            yield link, (label,), "right" if label in labels else otherwise
    for link, labels in gold.items():
        if labels and nothing not in labels and predicted.get(link) not in labels:
            yield link, tuple(sorted(labels)), "missed"


class LinkTrial(NamedTuple):
    """One Doc's tokens, and the arguments of `count_links` for it."""

    grid: Grid
    gold: Mapping
    predicted: Mapping
    nothing: object
    impossible: Sequence[Link]


def link_comparison(
    name: str,
    description: str,
    stage: Stage,
    first_stage: int,
    trials: Callable[..., Iterable[LinkTrial]],
) -> Comparison:
    """`trials` takes what the comparison's `compare` takes."""
    return Comparison(
        name, description, stage, first_stage, partial(_count, trials), partial(_verdicts, trials)
    )


def _count(trials: Callable[..., Iterable[LinkTrial]], *compared: Any) -> Counts:
    return sum((count_links(*trial[1:]) for trial in trials(*compared)), Counts())


def _verdicts(trials: Callable[..., Iterable[LinkTrial]], *compared: Any) -> list[Verdict]:
    verdicts = []
    for doc, trial in enumerate(trials(*compared)):
        starts, ends = trial.grid
        for link, labels, outcome in link_verdicts(*trial[1:]):
            own = starts[link.first], ends[link.last]
            linked = starts[link.linked_first], ends[link.linked_last]
            verdicts.append(Verdict(doc, *own, labels, outcome, linked))
    return verdicts


def denied(marks: Sequence[Mark], grid: Grid, spans: Iterable[range]) -> Callable[[int, int], bool]:
    """A test of whether the marks rule out the span from a first to a last token.

    `spans` are the marked ones; `marks` are the complete, outside and reject marks about them.
    """
    taken = np.zeros(len(grid.starts), dtype=bool)
    exact, rejected = set(), set()
    for span in spans:
        taken[span.start : span.stop] = True
        exact.add((span.start, span.stop - 1))
    for mark in marks:
        tokens = grid.touched(mark.start, mark.end)
        if mark.kind in ("complete", "outside"):
            taken[tokens.start : tokens.stop] = True
        elif mark.kind == "reject" and not mark.labels:
            rejected.add((tokens.start, tokens.stop - 1))
    return lambda first, last: (
        (first, last) in rejected
        or ((first, last) not in exact and bool(taken[first : last + 1].any()))
    )


def denied_anchors(marks: Sequence[Mark], grid: Grid, kind: str) -> Callable[[int, int], bool]:
    """`denied`, for predicates or events."""
    spans = [grid.touched(anchor.start, anchor.end) for anchor in anchors_of(marks, kind)]
    return denied([mark for mark in marks if not mark.link], grid, spans)

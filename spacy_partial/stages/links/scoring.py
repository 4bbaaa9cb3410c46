"""Comparing predicted links with gold ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...annotation import Mark
from ...problems import Grid
from ..base import Comparison, Stage
from ..counts import Counts, Verdict, count_links, link_verdicts
from .anchors import anchors_of
from .stage import Link


class LinkPairing(NamedTuple):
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
    pairings: Callable[..., Iterable[LinkPairing]],
) -> Comparison:
    """`pairings` takes what the comparison's `counts` takes."""
    count, verdicts = partial(_count, pairings), partial(_verdicts, pairings)
    return Comparison(name, description, stage, count, verdicts, first_stage)


def _count(pairings: Callable[..., Iterable[LinkPairing]], *compared: Any) -> Counts:
    return sum((count_links(*pairing[1:]) for pairing in pairings(*compared)), Counts())


def _verdicts(pairings: Callable[..., Iterable[LinkPairing]], *compared: Any) -> list[Verdict]:
    verdicts = []
    for doc, pairing in enumerate(pairings(*compared)):
        starts, ends = pairing.grid
        for link, labels, outcome in link_verdicts(*pairing[1:]):
            edges = starts[link.first], ends[link.last]
            linked = starts[link.linked_first], ends[link.linked_last]
            verdicts.append(Verdict(doc, *edges, labels, outcome, linked))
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
        if mark.traits.divisible:
            taken[tokens.start : tokens.stop] = True
        elif mark.traits.denies and not mark.labels:
            rejected.add((tokens.start, tokens.stop - 1))
    return lambda first, last: (
        (first, last) in rejected
        or ((first, last) not in exact and bool(taken[first : last + 1].any()))
    )


def denied_anchors(marks: Sequence[Mark], grid: Grid, kind: str) -> Callable[[int, int], bool]:
    """`denied`, for predicates or events."""
    spans = [grid.touched(anchor.start, anchor.end) for anchor in anchors_of(marks, kind)]
    return denied([mark for mark in marks if not mark.link], grid, spans)

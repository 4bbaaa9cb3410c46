"""From a mark to the variables that it is about."""

from bisect import bisect_left
from functools import cache, cached_property

import numpy as np

from ..annotation import Mark
from ..problems import Problem
from ..structures import Selection, SpanTags
from ..structures.sequence.span_tags import span_sets


def as_one_span(
    problem: Problem, rows: range, labels: tuple[str, ...] = ()
) -> list[tuple[int, list[int]]]:
    """Each variable and its columns, if these tokens are one span. None, if they cannot be."""
    structure = problem.structure
    if isinstance(structure, SpanTags):
        return list(zip(rows, map(list, span_sets(structure, len(rows), labels))))
    if not isinstance(structure, Selection):  # every token has the label as its tag
        return [(row, [structure.index[label] for label in labels]) for row in rows]
    low, high = (bisect_left(problem.anchors[:, 0], rows.start + k) for k in (0, 1))
    found = low + np.flatnonzero(problem.anchors[low:high, 1] == rows[-1])
    return [(variable, list(structure.one_of(labels))) for variable in found.tolist()]


class Locator:
    """Where the variables are tokens or links."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._grid = problem, cache(problem.tokens.grid)

    def __call__(self, doc: int, mark: Mark) -> list[int]:
        grid, offset = self._grid(doc), int(self._problem.tokens.offsets[doc])
        rows = [offset + token for token in grid.touched(mark.start, mark.end)]
        if (self._problem.anchors.shape[1] > 1) != bool(mark.link):
            return []
        if not mark.link:
            return rows
        linked = offset + grid.touched(*mark.link).start
        keys = [(row, linked) for row in rows]
        keys += [key[::-1] for key in keys[:1]] if mark.traits.pairs else []
        return [self._links[key] for key in keys if key in self._links]

    @cached_property
    def _links(self) -> dict[tuple[int, ...], int]:
        firsts = self._problem.anchors[:, [0, -2]].tolist()
        return {tuple(pair): variable for variable, pair in enumerate(firsts)}

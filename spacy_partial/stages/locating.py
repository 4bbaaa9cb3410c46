"""From a mark to the variables that it is about, where those are tokens or links."""

from functools import cache, cached_property

from ..annotation import Mark
from ..problems import Problem


class Locator:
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

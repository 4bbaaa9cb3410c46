"""Finding a Doc's candidates by where they lie."""

from bisect import bisect_left
from functools import cached_property

import numpy as np

from ...problems import Problem

Place = tuple[int, ...]  # a candidate's anchors, as tokens of its Doc


class CandidateTable:
    """One Doc's part of a problem, whose variables are in the order of their first tokens."""

    def __init__(self, problem: Problem, doc: int) -> None:
        self.grid, self.structure = problem.tokens.grid(doc), problem.structure
        self.first, stop = problem.owners.searchsorted([doc, doc + 1]).tolist()
        self.places = problem.anchors[self.first : stop] - problem.tokens.offsets[doc]
        self.passages = problem.tokens.passages[problem.tokens.rows(doc)]
        self._firsts = self.places[:, 0].tolist()

    def find(self, place: Place) -> int | None:
        """The variable at this place."""
        low, high = (bisect_left(self._firsts, place[0] + k) for k in (0, 1))
        there = self.places[low:high].tolist()
        return self.first + low + there.index(list(place)) if list(place) in there else None

    def near(self, tokens: range) -> tuple[np.ndarray, np.ndarray]:
        """The variables that reach into these tokens or across them, and their places."""
        low, high = (
            bisect_left(self._firsts, k) for k in (tokens.start - self._reach, tokens.stop)
        )
        rows = low + np.flatnonzero(self.places[low:high, 1:].max(axis=1) >= tokens.start)
        return rows + self.first, self.places[rows]

    @cached_property
    def _reach(self) -> int:
        return int((self.places.max(axis=1) - self.places[:, 0]).max(initial=0))

"""What several sources say about the variables of one Problem."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..problems import Problem
from ..structures import Chain

SILENT = 0  # the set of all labels: the source has marks in this Doc, and none on this variable
# Of the variables that either of two sources marks, the share on which they agree. Careful people
# stay below the first, and the second is a copy.
_ALIKE = (0.85, 0.97)
_BY_CHANCE = 0.1  # of that share for the best pair
_NARROW = 0.3  # of the busiest source's marks. A rule with fewer may know what no other does
_ENOUGH_MEETINGS = 30  # such variables, to tell that a source is no better
_KINSHIP = 0.5  # how far any two models count as copies: they learned from like text, and err alike


@dataclass(frozen=True, eq=False)
class Votes:
    """A row for each variable that a source saw, in the order of sources and then of variables.

    said: a row of `sets`, which is bool (n_sets, n_labels).
    strengths: from 0 to 1, by how sure the source was.
    checked: bool (n_variables,), where the problem's own evidence, which is sure, has spoken.
    sampled: likewise, the checks that are a fair sample. A review looks for mistakes.
    kinds: for each source: person, list or model.
    """

    problem: Problem
    sources: np.ndarray
    variables: np.ndarray
    said: np.ndarray
    strengths: np.ndarray
    sets: np.ndarray
    checked: np.ndarray
    sampled: np.ndarray
    kinds: np.ndarray

    @cached_property
    def spoken(self) -> np.ndarray:
        """bool (n_variables,): whether any source says something."""
        return self.count(self.said != SILENT) > 0

    @cached_property
    def seen(self) -> np.ndarray:
        """bool (n_variables,): whether any source has marks in the Doc."""
        return self.count(np.ones(len(self.said))) > 0

    @cached_property
    def claims(self) -> np.ndarray:
        """A flag for each vote: it says that something is there."""
        outside = self.problem.structure.outside
        return self.said != SILENT if outside is None else ~self.sets[self.said, outside]

    @cached_property
    def contexts(self) -> np.ndarray:
        """For each vote, the source's previous one if that left a span unfinished, or else 0."""
        structure, contexts = self.problem.structure, np.zeros_like(self.said)
        if isinstance(structure, Chain):
            goes_on = ~(self.sets @ structure.last)[self.said[:-1]] & (np.diff(self.variables) == 1)
            contexts[1:] = self.said[:-1] * goes_on
        return contexts

    @cached_property
    def weights(self) -> np.ndarray:
        """How much each vote counts. Sources that copy one another share one vote."""
        from scipy.sparse import csr_matrix

        both, either = self._overlaps
        copies = np.interp(both / (either + 1), _ALIKE, (0, 1))
        copies = np.maximum(copies, _KINSHIP * np.outer(*[self.kinds == "model"] * 2))
        np.fill_diagonal(copies, 1)
        speaks = self.said != SILENT
        alike = self._matrix(self._statements, speaks) @ csr_matrix(copies)
        shared = np.asarray(alike[self._statements.copy(), self.sources.copy()]).ravel()
        return self.strengths * speaks * self._breadth() / np.maximum(shared, 1)

    def _breadth(self) -> np.ndarray:
        """Each of several lists knows a part. So its O on another's term counts by how much of all
        their terms it has, or narrow lists would outvote each other everywhere.
        """
        is_list = (self.kinds == "list")[self.sources] & (self.said != SILENT)
        on_term = is_list & (self.count(is_list & self.claims) > 0)[self.variables]
        known, met = (np.bincount(self.sources, x) for x in (on_term & self.claims, on_term))
        return np.where(on_term & ~self.claims, (known / np.maximum(met, 1))[self.sources] ** 3, 1)

    def credible(self) -> "Votes":
        """Without the sources that often meet others, which agree, and agree with none of them.

        Such a source would be believed wherever it speaks alone.
        """
        both, either = (counts * (1 - np.eye(len(self.kinds))) for counts in self._overlaps)
        best = (both / np.maximum(either, 1)).max(axis=1)
        is_random = (best < _BY_CHANCE * best.max()) & (either.max(axis=1) >= _ENOUGH_MEETINGS)
        n_claims = np.bincount(self.sources, self.claims, len(self.kinds))
        is_random &= n_claims > _NARROW * n_claims.max()
        if (kept := ~is_random[self.sources]).all():
            return self
        columns = ("sources", "variables", "said", "strengths")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})

    @cached_property
    def _statements(self) -> np.ndarray:
        """A number for each vote, which those that say the same of one variable share."""
        return np.unique(self.variables * len(self.sets) + self.said, return_inverse=True)[1]

    @cached_property
    def _overlaps(self) -> tuple[np.ndarray, np.ndarray]:
        """For each pair of sources, where both speak: the claims that they share, and all."""
        agreeing = self._matrix(self._statements, self.claims)
        claiming = self._matrix(self.variables, self.claims)
        judged = (claiming.T @ self._matrix(self.variables, self.said != SILENT)).toarray()
        either = judged + judged.T - (claiming.T @ claiming).toarray()
        return (agreeing.T @ agreeing).toarray(), either

    def count(self, values: np.ndarray) -> np.ndarray:
        """The sum, for each variable, of a value for each vote."""
        return np.bincount(self.variables, values, len(self.problem))

    def by_set(self, values: np.ndarray) -> Any:
        """`by_kind`, where a vote's kind is the set that it names."""
        return self.by_kind(self.said, values, len(self.sets))

    def by_kind(self, kinds: np.ndarray, values: np.ndarray, n_kinds: int) -> Any:
        """A sparse (n_variables, n_kinds) matrix, given a kind and a value for each vote."""
        from scipy.sparse import csr_matrix

        shape = len(self.problem), n_kinds
        return csr_matrix((values.astype(float), (self.variables, kinds)), shape)

    def _matrix(self, rows: np.ndarray, flags: np.ndarray) -> Any:
        from scipy.sparse import csr_matrix

        shape = rows.max() + 1, len(self.kinds)
        return csr_matrix((np.ones(flags.sum()), (rows[flags], self.sources[flags])), shape)

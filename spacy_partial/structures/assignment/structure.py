"""The assignment structure: some labels are used at most once a unit."""

from collections.abc import Iterable

import numpy as np

from ...errors import InputError, listing, quote
from ..base import Allowed, Decoding, Scores, Structure, Sums, local_sums, require_feasible

MAX_SUBSET = 14  # arguments or unique labels, whichever are fewer, whose subsets a sum visits


class Assignment(Structure):
    """The arguments of a predicate, among which each label in `unique` is used at most once.

    Every operation is exact. `sum` and `log_count` visit the subsets of a unit's arguments or of
    the unique labels, whichever are fewer, and refuse a unit with more than 14 of both. `decode`
    gives such a unit its best labels, with each argument's independent softmax as the probability.

    >>> roles = Assignment(["ARG0", "ARG1", "TMP"], unique=["ARG0", "ARG1"])
    >>> roles.possible(roles.allow([["ARG0", None]])).tolist()
    [[True, False, False], [False, True, True]]
    """

    def __init__(self, labels: Iterable[str], unique: Iterable[str]) -> None:
        super().__init__(labels)
        named = set(unique)
        if unknown := sorted(named - set(self.labels)):
            raise InputError(
                f"The unique label {quote(unknown[0])} is unknown. "
                f"Choose from {listing(self.labels)}."
            )
        self.unique = tuple(label for label in self.labels if label in named)
        self._is_unique = np.array([label in named for label in self.labels])
        self._columns = np.flatnonzero(self._is_unique)
        # Each label's place among the unique ones. All the others share the place after those.
        self._places = np.where(self._is_unique, self._is_unique.cumsum() - 1, len(self.unique))

    def best(self, scores: Scores, allowed: Allowed) -> np.ndarray:
        labels, feasible = self._best(self._values(scores, allowed), allowed)
        require_feasible(np.where(feasible, 0.0, -np.inf))
        return labels

    def feasible(self, allowed: Allowed) -> np.ndarray:
        return self._best(self._zeros(allowed), allowed)[1]

    def sum(self, scores: Scores, allowed: Allowed) -> Sums:
        values = self._values(scores, allowed)
        if (large := self._too_large(allowed)).any():
            unit = int(large.argmax())
            raise InputError(
                f"Unit {unit} of the batch has {allowed.lengths[unit]} arguments and there are "
                f"{len(self.unique)} unique labels, but an exact sum needs at most {MAX_SUBSET} of "
                "one or the other. Make fewer labels unique, or leave out this predicate."
            )
        return self._sum(values, allowed, large)

    def decode(self, scores: Scores, allowed: Allowed) -> Decoding:
        labels = self.best(scores, allowed)
        sums = self._sum(self._values(scores, allowed), allowed, self._too_large(allowed))
        return Decoding(labels, np.minimum(sums.marginals.labels[range(len(labels)), labels], 1.0))

    def possible(self, allowed: Allowed) -> np.ndarray:
        values, large = self._zeros(allowed), self._too_large(allowed)
        possible = self._sum(values, allowed, large).marginals.labels > 0
        for unit in np.flatnonzero(large).tolist():
            rows = allowed.rows(unit)
            possible[rows] = self._possible_by_matching(allowed.mask[rows])
        return possible

    def _values(self, scores: Scores, allowed: Allowed) -> np.ndarray:
        self._refuse_rules(allowed)
        return self._label_scores(scores, allowed)

    def _zeros(self, allowed: Allowed) -> np.ndarray:
        return self._values(Scores(np.zeros(allowed.mask.shape)), allowed.unweighted())

    def _too_large(self, allowed: Allowed) -> np.ndarray:
        return np.minimum(allowed.lengths, len(self.unique)) > MAX_SUBSET

    def _best(self, values: np.ndarray, allowed: Allowed) -> tuple[np.ndarray, np.ndarray]:
        """The best labels, and whether each unit has any."""
        values = np.where(allowed.mask, values, -np.inf)
        labels = values.argmax(axis=1)
        units = np.repeat(np.arange(len(allowed.lengths)), allowed.lengths)
        feasible = np.ones(len(allowed.lengths), dtype=bool)
        feasible[units[values.max(axis=1) == -np.inf]] = False
        taken = np.sort((units * len(self.labels) + labels)[self._is_unique[labels]])
        for unit in np.unique(taken[1:][taken[1:] == taken[:-1]] // len(self.labels)):
            matched = self._match(values[allowed.rows(unit)])
            if matched is None:
                feasible[unit] = False
            else:
                labels[allowed.rows(unit)] = matched
        return labels, feasible

    def _match(self, values: np.ndarray) -> np.ndarray | None:
        """One unit's best labels. Each argument has a column of its own for its best free label."""
        from scipy.optimize import linear_sum_assignment

        free = np.where(self._is_unique, -np.inf, values)
        fallbacks = np.where(np.eye(len(values), dtype=bool), free.max(axis=1), -np.inf)
        try:
            _, chosen = linear_sum_assignment(-np.hstack([values[:, self._columns], fallbacks]))
        except ValueError:  # every matching uses a forbidden label
            return None
        return np.concatenate([self._columns, free.argmax(axis=1)])[chosen]

    def _possible_by_matching(self, mask: np.ndarray) -> np.ndarray:
        values, possible = np.where(mask, 0.0, -np.inf), np.zeros_like(mask)
        for argument, label in zip(*np.nonzero(mask)):
            if not possible[argument, label]:
                forced = values.copy()
                forced[argument, self._places != self._places[label]] = -np.inf
                if (labels := self._match(forced)) is not None:
                    possible |= mask & (self._places[labels, None] == self._places)
        return possible

    def _sum(self, values: np.ndarray, allowed: Allowed, local: np.ndarray) -> Sums:
        """The units in `local` are summed as if no label were unique."""
        from . import assignment_kernels

        longest, n_unique = allowed.lengths[~local].max(initial=0), len(self.unique)
        weights, slopes = np.empty((2, longest + 1, n_unique + 1))
        table = np.empty((max(longest, n_unique) + 2, 1 << min(longest, n_unique)))
        log_z, marginals = np.zeros(len(local)), np.zeros(values.shape)
        problem = (values, allowed.mask, allowed.starts, self._places, local)
        assignment_kernels.scaled_sums(*problem, weights, slopes, table, log_z, marginals)
        for unit in np.flatnonzero(np.isnan(log_z)).tolist():
            rows = allowed.rows(unit)
            masked = np.where(allowed.mask[rows], values[rows], -np.inf)
            log_z[unit], marginals[rows] = self._log_sum(masked, weights, slopes, table)
        return Sums(log_z, Scores(marginals))

    def _log_sum(
        self, values: np.ndarray, weights: np.ndarray, slopes: np.ndarray, table: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """One unit in log space, for scores under which the valid structures underflow."""
        from . import assignment_kernels

        size, tops = len(values), values.max(axis=1)
        values = values - tops[:, None]
        weights[:size, :-1] = values[:, self._columns]
        weights[:size, -1] = local_sums(values, ~self._is_unique)[0]
        weights[size] = 0.0
        total = assignment_kernels.matchings(weights[: size + 1], slopes[: size + 1], table, True)
        if total == -np.inf:
            return total, np.zeros(values.shape)
        shares = values + slopes[:size, self._places] - total
        return total + tops.sum(), np.exp(np.minimum(shares, 0.0))

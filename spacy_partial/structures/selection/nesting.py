"""The nesting structure: spans may contain one another, and never cross."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from ...errors import InputError
from ..base import Allowed, Scores, Sums, checked_scores, require_feasible
from .branching import branches
from .structure import Selection

_FARTHEST_TRANSITION = 30.0  # nats from zero. A chart holds products of their exponentials


class Chart(NamedTuple):
    """The first argument of every kernel. Tokens are numbered through the batch.

    tokens: each unit's first token, and then their number.
    cells: each token's first cell, and then their number. A token has a cell for each width from 0
        up to that of the widest span that begins at it.
    variables: each cell's variable, or -1 if it has none, or one that crosses a required span.
    required: for each token, the width of the widest span that begins there and cannot be left out.
    """

    tokens: np.ndarray
    cells: np.ndarray
    variables: np.ndarray
    required: np.ndarray


class Nesting(Selection):
    """Each variable is a span, whose first and last token are its row of `allowed.pairs`.

    `transitions[p, c]` scores a span with the label c directly inside one with the label p, and
    row 0 an outermost one. Every operation is exact. A token costs the square of the widest span.

    >>> from dataclasses import replace
    >>> nesting = Nesting(["X"])
    >>> allowed = replace(nesting.allow([["X", None, None]]), pairs=[(0, 1), (1, 2), (1, 1)])
    >>> nesting.possible(allowed)[:, 1].tolist()
    [True, False, True]
    """

    has_transitions = True

    def best(self, scores: Scores, allowed: Allowed) -> np.ndarray:
        values, transitions = self._prepared(scores, allowed)
        labels, totals = self._best(values, transitions, allowed)
        for unit in allowed.rules:
            rows, ways = allowed.rows(unit), branches(allowed, unit)
            paths, worths = self._best(_tiled(values[rows], ways), transitions, ways)
            totals[unit] = worths.max(initial=-np.inf)
            if len(worths):
                labels[rows] = paths[ways.rows(int(worths.argmax()))]
        require_feasible(totals)
        return labels

    def sum(self, scores: Scores, allowed: Allowed) -> Sums:
        values, transitions = self._prepared(scores, allowed)
        plain = ~np.isin(np.arange(len(allowed.lengths)), list(allowed.rules))
        log_z, (marginals, pairs) = self._sum(values, transitions, allowed, plain * 1.0)
        assert pairs is not None
        for unit in allowed.rules:
            rows, ways = allowed.rows(unit), branches(allowed, unit)
            problem = _tiled(values[rows], ways), transitions, ways
            totals = self._sum(*problem, np.zeros(len(ways.lengths))).log_z
            log_z[unit] = np.logaddexp.reduce(totals, initial=-np.inf)
            if log_z[unit] > -np.inf:
                shared = self._sum(*problem, np.exp(totals - log_z[unit])).marginals
                marginals[rows] = shared.labels.reshape(len(totals), *values[rows].shape).sum(0)
                pairs += cast(np.ndarray, shared.transitions)
        return Sums(log_z, Scores(marginals, pairs))

    def possible(self, allowed: Allowed) -> np.ndarray:
        return self._possible(allowed)[0]

    def feasible(self, allowed: Allowed) -> np.ndarray:
        return self._possible(allowed)[1]

    def _possible(self, allowed: Allowed) -> tuple[np.ndarray, np.ndarray]:
        """Whatever crosses no required span can be added to those."""
        possible = np.zeros_like(allowed.mask)
        free = (variables := _chart(allowed, ~allowed.mask[:, 0]).variables)[variables >= 0]
        possible[free], possible[:, 0] = allowed.mask[free], allowed.mask[:, 0]
        feasible = np.diff(np.append(0, (~possible.any(axis=1)).cumsum())[allowed.starts]) == 0
        possible &= feasible.repeat(allowed.lengths)[:, None]
        for unit in allowed.rules:
            labels, holds = self._possible(branches(allowed, unit))
            rows, feasible[unit] = allowed.rows(unit), holds.any()
            possible[rows] = labels.reshape(len(holds), *possible[rows].shape).any(axis=0)
        return possible, feasible

    def _prepared(self, scores: Scores, allowed: Allowed) -> tuple[np.ndarray, np.ndarray]:
        shape = (len(self.labels),) * 2
        given = np.zeros(shape) if scores.transitions is None else scores.transitions
        transitions = checked_scores(given, shape).clip(-_FARTHEST_TRANSITION, _FARTHEST_TRANSITION)
        return self._label_scores(scores, allowed), transitions

    def _best(
        self, values: np.ndarray, transitions: np.ndarray, allowed: Allowed
    ) -> tuple[np.ndarray, np.ndarray]:
        from .nesting_kernels import best_trees

        chart, totals = _charted(values, allowed)
        labels = np.zeros(len(values), dtype=np.int64)
        best_trees(tuple(chart), values, allowed.mask, transitions, labels, totals)
        return labels, totals

    def _sum(
        self, values: np.ndarray, transitions: np.ndarray, allowed: Allowed, shares: np.ndarray
    ) -> Sums:
        """Each unit's marginals are multiplied by its share."""
        from .nesting_kernels import inside_outside

        chart, log_z = _charted(values, allowed)
        marginals, pairs = np.zeros(values.shape), np.zeros(transitions.shape)
        problem = tuple(chart), values, allowed.mask, np.exp(transitions)
        inside_outside(*problem, shares, log_z, marginals, pairs)
        left = (shares * (log_z > -np.inf)).repeat(allowed.lengths) - marginals.sum(axis=1)
        marginals[:, 0] = np.maximum(left, 0) * _may_be_out(values, allowed)
        return Sums(log_z, Scores(marginals, pairs))


@lru_cache(maxsize=32)
def nesting(labels: tuple[str, ...], together: Iterable[tuple[str, ...]] = ()) -> Nesting:
    return Nesting(labels, together)


def _tiled(values: np.ndarray, ways: Allowed) -> np.ndarray:
    return np.tile(values, (len(ways.lengths), 1))


def _may_be_out(values: np.ndarray, allowed: Allowed) -> np.ndarray:
    return allowed.mask[:, 0] & (values[:, 0] > -np.inf)


def _charted(values: np.ndarray, allowed: Allowed) -> tuple[Chart, np.ndarray]:
    """The chart, and each unit's score for leaving out all that can be. Kernels add to that."""
    may_be_out = _may_be_out(values, allowed)
    units = np.arange(len(allowed.lengths)).repeat(allowed.lengths)
    totals = np.bincount(units, np.where(may_be_out, values[:, 0], 0), len(allowed.lengths))
    return _chart(allowed, ~may_be_out), totals.astype(np.float64)


def _chart(allowed: Allowed, is_required: np.ndarray) -> Chart:
    from .nesting_kernels import lay_out

    pairs = allowed.pairs
    if pairs is None or (pairs[:, 0] < 0).any() or (pairs[:, 0] > pairs[:, 1]).any():
        raise InputError("Give each span's first and last token in `pairs`, counting from 0.")
    return Chart(*lay_out(allowed.starts, pairs, is_required))

"""The sequence structure: each label constrains its neighbour."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...kernels.padding import padded_zeros
from ..base import (
    Allowed,
    Decoding,
    Rule,
    Scores,
    Structure,
    Sums,
    checked_scores,
    require_feasible,
)
from .blocks import Blocks
from .lattice import Lattice, build_lattice

_NO_PATH = np.zeros(0, dtype=np.int64)


class _Sweep(NamedTuple):
    """One unit, passed over in log space. `problem` is every lattice kernel's first argument."""

    problem: tuple[np.ndarray, ...]
    total: float
    forward: np.ndarray
    backward: np.ndarray
    through: np.ndarray
    pairs: np.ndarray


class Chain(Structure):
    """Sequences of labels in which only some neighbours are legal. Every operation is exact.

    `legal[i, j]` says whether label j may follow label i; `first` and `last`, whether a label may
    begin or end a sequence. A *run* (a span, say) begins at each label for which `opens` is true.
    Time and memory are linear in the number of variables.

    Examples:
        >>> chain = Chain.from_tags(["O", "B-NP", "I-NP"])
        >>> allowed = chain.allow([[None, "I-NP", "O|B-NP"]])
        >>> round(float(np.exp(chain.log_count(allowed))[0]))
        2
    """

    has_transitions = True

    def __init__(
        self,
        labels: Iterable[str],
        legal: np.ndarray | bool = True,
        first: np.ndarray | bool = True,
        last: np.ndarray | bool = True,
        opens: np.ndarray | bool = True,
    ) -> None:
        super().__init__(labels)
        n_labels = len(self.labels)
        self.legal = np.full((n_labels, n_labels), legal, dtype=bool)
        self.first = np.full(n_labels, first, dtype=bool)
        self.last = np.full(n_labels, last, dtype=bool)
        self.opens = np.full(n_labels, opens, dtype=bool)
        self._edges = np.where([self.first, self.last], 0.0, -np.inf)
        self._sources, self._targets = Blocks(self.legal), Blocks(self.legal.T)

    @classmethod
    def from_tags(cls, tags: Iterable[str]) -> "Chain":
        """Spans, from BIO, BILUO or BIOES tags in the order of your score columns."""
        tags = list(tags)
        for tag in tags:
            if tag.partition("-")[0] not in {"O", "B", "I", "L", "U", "E", "S"}:
                raise InputError(f"{tag!r} is no BIO or BILUO tag. For free tags use Chain(tags).")
        prefixes = np.array([tag[0] for tag in tags])
        types = np.array([tag[2:] for tag in tags])
        continues, unfinished = np.isin(prefixes, ["I", "L", "E"]), np.isin(prefixes, ["B", "I"])
        may_end = ~unfinished | ~np.isin(prefixes, ["L", "U", "E", "S"]).any()
        within = np.outer(unfinished, continues) & (types[:, None] == types)
        return cls(tags, within | np.outer(may_end, ~continues), ~continues, may_end, ~continues)

    def best(self, scores: Scores, allowed: Allowed) -> np.ndarray:
        path, totals = self._viterbi(*self._prepared(scores, allowed), allowed)
        require_feasible(totals)
        return path

    def feasible(self, allowed: Allowed) -> np.ndarray:
        if self._is_one_legal_path(allowed):
            return np.ones(len(allowed.lengths), dtype=bool)
        return self._viterbi(*self._zeros(allowed), allowed)[1] > -np.inf

    def sum(self, scores: Scores, allowed: Allowed) -> Sums:
        values, transitions = self._prepared(scores, allowed)
        sums, left_over = self._scaled_sum(values, transitions, allowed, _NO_PATH)
        marginals, pairs = sums.marginals
        for unit in left_over:
            swept = self._sweep(values, transitions, allowed, unit, maximise=False)
            sums.log_z[unit] = swept.total
            marginals[allowed.rows(unit)] = 0.0
            if swept.total > -np.inf:
                marginals[allowed.rows(unit)] = np.exp(np.minimum(swept.through - swept.total, 0))
                pairs += swept.pairs[:-1]
        return sums

    def possible(self, allowed: Allowed) -> np.ndarray:
        if self._is_one_legal_path(allowed):
            return allowed.mask.copy()
        values, transitions = self._zeros(allowed)
        sums, left_over = self._scaled_sum(values, transitions, allowed, _NO_PATH)
        possible = sums.marginals.labels > 0
        # Paths that few of very many share have a probability too small for a float.
        long = np.flatnonzero(allowed.lengths * np.log10(len(self.labels)) > 300)
        for unit in np.union1d(left_over, long):
            swept = self._sweep(values, transitions, allowed, unit, maximise=True)
            possible[allowed.rows(unit)] = swept.through > -np.inf
        return possible

    def decode(self, scores: Scores, allowed: Allowed) -> Decoding:
        """The probability at a variable is that of its run so far: at its end, of all the run."""
        values, transitions = self._prepared(scores, allowed)
        path, totals = self._viterbi(values, transitions, allowed)
        require_feasible(totals)
        sums, left_over = self._scaled_sum(values, transitions, allowed, path)
        probabilities = sums.marginals.labels[:, 0]
        for unit in left_over:
            swept = self._sweep(values, transitions, allowed, unit, maximise=False)
            rows = allowed.rows(unit)
            probabilities[rows] = np.exp(self._run_weights(swept, path[rows]) - swept.total)
        return Decoding(path, np.minimum(probabilities, 1.0))

    def possible_runs(self, allowed: Allowed, unit: int, path: np.ndarray) -> np.ndarray:
        """Whether some allowed sequence shares each run of a unit's `path`, so far."""
        alone = allowed.take(np.array([unit]))
        swept = self._sweep(*self._zeros(alone), alone, 0, maximise=True)
        return self._run_weights(swept, path) > -np.inf

    def _is_one_legal_path(self, allowed: Allowed) -> bool:
        """As complete annotation is. Checking one path is far quicker than searching for it."""
        mask = allowed.mask
        if allowed.rules or mask.shape != (np.count_nonzero(mask), len(self.labels)):
            return False
        rows, path = np.divmod(np.flatnonzero(mask), len(self.labels))
        if not np.array_equal(rows, np.arange(len(mask))):
            return False
        edges = np.zeros(len(mask) + 1, dtype=bool)
        edges[allowed.starts] = True
        follows = edges[1:-1] | self.legal[path[:-1], path[1:]]
        first, last = self.first[path[edges[:-1]]], self.last[path[edges[1:]]]
        return bool(follows.all() and first.all() and last.all())

    def _prepared(self, scores: Scores, allowed: Allowed) -> tuple[np.ndarray, np.ndarray]:
        given = np.zeros(self.legal.shape) if scores.transitions is None else scores.transitions
        transitions = np.where(self.legal, checked_scores(given, self.legal.shape), -np.inf)
        return self._label_scores(scores, allowed), transitions

    def _zeros(self, allowed: Allowed) -> tuple[np.ndarray, np.ndarray]:
        return self._prepared(Scores(np.zeros(allowed.mask.shape)), allowed.unweighted())

    def _scratch(self, allowed: Allowed) -> np.ndarray:
        return padded_zeros(allowed.lengths.max(initial=0), len(self.labels))

    def _viterbi(
        self, values: np.ndarray, transitions: np.ndarray, allowed: Allowed
    ) -> tuple[np.ndarray, np.ndarray]:
        from . import chain_kernels, lattice_kernels

        path, totals = np.zeros(len(values), dtype=np.int64), np.zeros(len(allowed.lengths))
        problem = (values, allowed.mask, allowed.starts, self._edges)
        onward = self._sources.pack(transitions, -np.inf)
        chain_kernels.viterbi(*problem, *onward, self._scratch(allowed), path, totals)
        for unit in allowed.rules:
            swept = self._sweep(values, transitions, allowed, unit, maximise=True)
            totals[unit] = swept.total
            if swept.total > -np.inf:
                lattice_kernels.follow_best(swept.problem, swept.backward, path[allowed.rows(unit)])
        return path, totals

    def _scaled_sum(
        self, values: np.ndarray, transitions: np.ndarray, allowed: Allowed, path: np.ndarray
    ) -> tuple[Sums, np.ndarray]:
        """The fast pass, and the units that it leaves to log space.

        With a path, the marginals are one column: the probability of each run so far.
        """
        from . import chain_kernels

        finite = transitions > -np.inf
        top = transitions.max() if finite.any() else 0.0
        factors = np.exp(transitions - top)
        in_range = (factors[finite] >= chain_kernels.SMALLEST_FACTOR).all()
        exact = in_range | (allowed.lengths == 0)
        exact[list(allowed.rules)] = False
        log_z, pairs = np.zeros(len(exact)), self._sources.zeros()
        marginals = np.zeros((len(path), 1) if len(path) else values.shape)
        chain_kernels.forward_backward(
            *(values, allowed.mask, allowed.starts, self._edges),
            *(factors, *self._sources.pack(factors), *self._targets.pack(factors.T)),
            *(self._scratch(allowed), self._scratch(allowed), path, self.opens),
            *(exact, log_z, marginals, pairs),
        )
        log_z += top * np.maximum(allowed.lengths - 1, 0)
        counts = self._sources.unpack(pairs) * factors
        return Sums(log_z, Scores(marginals, counts)), np.flatnonzero(~exact)

    def _sweep(
        self,
        values: np.ndarray,
        transitions: np.ndarray,
        allowed: Allowed,
        unit: int,
        maximise: bool,
    ) -> _Sweep:
        from . import lattice_kernels

        rows = allowed.rows(unit)
        emissions = np.where(allowed.mask[rows], values[rows], -np.inf)
        emissions[-1:, ~self.last] = -np.inf
        lattice = _lattice(self, len(emissions), tuple(allowed.rules.get(unit, ())))
        from_start = np.vstack([transitions, np.zeros(len(self.labels))])
        problem = (emissions, from_start, *lattice)
        forward, backward = np.full((2, lattice.offsets[-1]), -np.inf)
        through, pairs = np.full(emissions.shape, -np.inf), np.zeros(from_start.shape)
        lattice_kernels.sweep(problem, maximise, forward, backward, through, pairs)
        return _Sweep(problem, backward[0], forward, backward, through, pairs)

    def _run_weights(self, swept: _Sweep, path: np.ndarray) -> np.ndarray:
        from . import lattice_kernels

        weights = np.empty(len(path))
        lattice_kernels.run_weights(
            swept.problem, swept.forward, swept.backward, path, self.opens, weights
        )
        return weights


@lru_cache(maxsize=256)
def _lattice(chain: Chain, length: int, rules: tuple[Rule, ...]) -> Lattice:
    return build_lattice(np.vstack([chain.legal, chain.first]), length, rules)

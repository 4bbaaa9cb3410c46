"""Viterbi and scaled forward-backward over a batch of chains that have masks but no rules.

Labels are handled in blocks of `LANES`. Only `sources[limits[b]:limits[b + 1]]` may precede a
label of block `b`, which skips most of a BILUO table. Transitions and scratch space are padded.
`edges` has a row for the first variable, and one for the last: 0 if a label may stand there, and
otherwise -inf.
"""

import math

import numpy as np

from ...kernels.compiled import inlined, kernel
from ...kernels.lanes import (
    any_above,
    if_above,
    larger,
    largest,
    load,
    power_of_two,
    rounded,
    smaller,
    smallest,
    spread,
    store,
    total,
)
from ...kernels.padding import LANES

# Scaled sums are exact while no product underflows: 1e-200 * 1e-50 * 1e-50 does not.
SMALLEST_FACTOR = 1e-50
_SMALLEST_FORWARD = 1e-200
_SMALLEST_EXPONENT = math.log(SMALLEST_FACTOR)
_LN_2 = math.log(2)
_SERIES = tuple(_LN_2**k / math.factorial(k) for k in range(12, -1, -1))  # of 2 ** x, to 2e-16


@inlined
def _exp(exponents: np.ndarray) -> np.ndarray:
    """Of lanes from -700 to 700."""
    binary = exponents * spread(1 / _LN_2)
    whole = rounded(binary)
    fraction, series = binary - whole, spread(0.0)
    for coefficient in _SERIES:
        series = series * fraction + spread(coefficient)
    return series * power_of_two(whole)


@inlined
def _copy_allowed(
    scores: np.ndarray, mask: np.ndarray, start: int, length: int, edges: np.ndarray, to: np.ndarray
) -> None:
    """A unit's scores, with -inf for the padding and for each label that is ruled out."""
    n_labels = scores.shape[1]
    for t in range(length):
        store(to, t, to.shape[1] - LANES, spread(-np.inf))
        row, to_row = np.uint64(start + t), np.uint64(t)  # unsigned, to need no check for negatives
        for j in range(np.uint64(n_labels)):
            score = scores[row, j]
            to[to_row, j] = score if mask[row, j] else -np.inf
    for j in range(n_labels):
        to[0, j] += edges[0, j]
        to[length - 1, j] += edges[1, j]


@kernel
def viterbi(
    scores: np.ndarray,
    mask: np.ndarray,
    starts: np.ndarray,
    edges: np.ndarray,
    transitions: np.ndarray,
    sources: np.ndarray,
    limits: np.ndarray,
    best: np.ndarray,
    path: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fill `path` and each unit's best score. `best` is scratch space for the longest unit."""
    for unit in range(len(starts) - 1):
        start = starts[unit]
        length = starts[unit + 1] - start
        if length == 0:
            continue
        _copy_allowed(scores, mask, start, length, edges, best)
        for t in range(1, length):
            before = np.uint64(t - 1)
            for block in range(len(limits) - 1):
                at, tops = block * LANES, spread(-np.inf)
                for k in range(limits[block], limits[block + 1]):
                    i = sources[k]
                    tops = larger(spread(best[before, i]) + load(transitions, i, at), tops)
                store(best, t, at, load(best, t, at) + tops)
        following = int(np.argmax(best[length - 1]))
        path[start + length - 1], totals[unit] = following, best[length - 1, following]
        # Finding the argmax again on the way back is cheaper than storing backpointers.
        for t in range(length - 2, -1, -1):
            top, choice, block = -np.inf, 0, following // LANES
            for k in range(limits[block], limits[block + 1]):
                through = best[t, sources[k]] + transitions[sources[k], following]
                if through > top:
                    top, choice = through, int(np.int64(sources[k]))
            path[start + t] = following = choice


@inlined
def _product(
    vectors: np.ndarray,
    row: int,
    matrix: np.ndarray,
    sources: np.ndarray,
    limits: np.ndarray,
    block: int,
) -> np.ndarray:
    """One block of `vectors[row] @ matrix`."""
    sums = spread(0.0)
    for k in range(limits[block], limits[block + 1]):
        i = sources[k]
        sums = sums + spread(vectors[np.uint64(row), i]) * load(matrix, i, block * LANES)
    return sums


@kernel
def _forward(
    length: int,
    factors: np.ndarray,
    sources: np.ndarray,
    limits: np.ndarray,
    emissions: np.ndarray,
    forward: np.ndarray,
) -> float:
    """Turn the scores in `emissions` into scaled factors. Returns log Z, or NaN if mass is lost."""
    zero, one, never = spread(0.0), spread(1.0), spread(-np.inf)
    log_z, width = 0.0, forward.shape[1]
    for t in range(length):
        tops, lows = never, spread(np.inf)
        for block in range(len(limits) - 1):
            at, reached = block * LANES, one
            if t and any_above(load(emissions, t, at), never):  # known labels rule most blocks out
                reached = _product(forward, t - 1, factors, sources, limits, block)
            scores = if_above(reached, zero, load(emissions, t, at), never)
            tops, lows = larger(scores, tops), smaller(if_above(scores, never, scores, lows), lows)
            store(forward, t, at, reached)
            store(emissions, t, at, scores)
        top, sums = largest(tops), zero
        if top == -np.inf or smallest(lows) - top < _SMALLEST_EXPONENT:
            return np.nan
        for at in range(0, width, LANES):
            scores, emitted = load(emissions, t, at), zero
            if any_above(scores, never):
                emitted = _exp(larger(scores - spread(top), spread(_SMALLEST_EXPONENT)))
                emitted = if_above(scores, never, emitted, zero)
            sums = sums + emitted * load(forward, t, at)
            store(emissions, t, at, emitted)
        scale, lows = total(sums), one
        log_z += top + np.log(scale)
        for at in range(0, width, LANES):
            emitted = load(emissions, t, at) * spread(1.0 / scale)
            shares = emitted * load(forward, t, at)
            lows = smaller(if_above(shares, zero, shares, one), lows)
            store(emissions, t, at, emitted)
            store(forward, t, at, shares)
        if smallest(lows) < _SMALLEST_FORWARD:
            return np.nan
    return log_z


@kernel
def forward_backward(
    scores: np.ndarray,
    mask: np.ndarray,
    starts: np.ndarray,
    edges: np.ndarray,
    factors: np.ndarray,
    sources: np.ndarray,
    limits: np.ndarray,
    transposed: np.ndarray,
    targets: np.ndarray,
    target_limits: np.ndarray,
    onward: np.ndarray,
    forward: np.ndarray,
    path: np.ndarray,
    opens: np.ndarray,
    exact: np.ndarray,
    log_z: np.ndarray,
    marginals: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Sum over the units flagged in `exact`, and clear the flag where scaling would lose mass.

    `factors` are exponentiated transitions; `onward` and `forward` are scratch space. With an
    empty `path`, `pairs * factors` gains the expected transition counts. With a path, `marginals`
    has one column, for the probability of the path's run so far.
    """
    zero, one = spread(0.0), spread(1.0)
    for unit in range(len(starts) - 1):
        start = starts[unit]
        length = starts[unit + 1] - start
        if length == 0 or not exact[unit]:
            continue
        _copy_allowed(scores, mask, start, length, edges, onward)
        log_z[unit] = _forward(length, factors, sources, limits, onward, forward)
        if np.isnan(log_z[unit]):
            exact[unit] = False
            continue
        if len(path):
            weight = 0.0
            for t in range(length):
                label = path[start + t]
                if t == 0 or opens[label]:
                    weight = forward[t, label]
                else:
                    weight *= factors[path[start + t - 1], label] * onward[t, label]
                # For now, the run's share of all that reaches its last label.
                marginals[start + t, 0] = weight / forward[t, label]
        for t in range(length - 2, -1, -1):
            for block in range(0 if len(path) else len(limits) - 1):
                at = block * LANES
                ahead = load(onward, t + 1, at)
                if not any_above(ahead, zero):
                    continue
                for k in range(limits[block], limits[block + 1]):
                    i = sources[k]
                    count = spread(forward[np.uint64(t), i]) * ahead
                    store(pairs, i, at, load(pairs, i, at) + count)
            for block in range(len(limits) - 1):
                at = block * LANES
                if not any_above(load(forward, t, at), zero):
                    continue
                backward = _product(onward, t + 1, transposed, targets, target_limits, block)
                backward = if_above(load(forward, t, at), zero, backward, one)
                store(onward, t, at, load(onward, t, at) * backward)
                store(forward, t, at, load(forward, t, at) * backward)
        for t in range(np.uint64(length)):
            row = np.uint64(start) + t
            if len(path):
                marginals[row, 0] *= forward[t, path[row]]
            else:
                for j in range(np.uint64(scores.shape[1])):
                    marginals[row, j] = forward[t, j]

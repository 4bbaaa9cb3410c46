"""Viterbi and scaled forward-backward over a batch of chains that have masks but no rules.

Labels are handled in blocks of `LANES`, and transitions are packed as `blocks.py` describes, which
skips most of a BILUO table. Scratch space is padded.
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
_SMALLEST_SCALE = 1e-150  # so that the product of two is a float
_1, _2, _3, _4 = np.arange(1, 5, dtype=np.uint64)  # signed indices need a check for negatives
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


@inlined
def _best_before(
    best: np.ndarray,
    t: int,
    transitions: np.ndarray,
    sources: np.ndarray,
    limits: np.ndarray,
    block: int,
) -> np.ndarray:
    """`_product`, with maxima for sums and sums for products."""
    a = b = c = d = spread(-np.inf)
    k, row = limits[block], np.uint64(t)
    while k < limits[block + 1]:
        a = larger(spread(best[row, sources[k]]) + load(transitions, k, 0), a)
        b = larger(spread(best[row, sources[k + _1]]) + load(transitions, k, LANES), b)
        c = larger(spread(best[row, sources[k + _2]]) + load(transitions, k, 2 * LANES), c)
        d = larger(spread(best[row, sources[k + _3]]) + load(transitions, k, 3 * LANES), d)
        k += _4
    return larger(larger(a, b), larger(c, d))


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
            for block in range(len(limits) - 1):
                tops = _best_before(best, t - 1, transitions, sources, limits, block)
                store(best, t, block * LANES, load(best, t, block * LANES) + tops)
        following = 0  # loading a kernel that calls `np.argmax` would import SciPy
        for label in range(scores.shape[1]):
            if best[length - 1, label] > best[length - 1, following]:
                following = label
        path[start + length - 1], totals[unit] = following, best[length - 1, following]
        # Finding the argmax again on the way back is cheaper than storing backpointers.
        for t in range(length - 2, -1, -1):
            top, choice = -np.inf, 0
            block, lane = following // LANES, np.uint64(following % LANES)
            for k in range(limits[block], limits[block + 1]):
                through = best[np.uint64(t), sources[k]] + transitions[k, lane]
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
    """One block of `vectors[row] @ matrix`, in four sums, so that none waits."""
    a = b = c = d = spread(0.0)
    k, at = limits[block], np.uint64(row)
    while k < limits[block + 1]:
        a = a + spread(vectors[at, sources[k]]) * load(matrix, k, 0)
        b = b + spread(vectors[at, sources[k + _1]]) * load(matrix, k, LANES)
        c = c + spread(vectors[at, sources[k + _2]]) * load(matrix, k, 2 * LANES)
        d = d + spread(vectors[at, sources[k + _3]]) * load(matrix, k, 3 * LANES)
        k += _4
    return (a + b) + (c + d)


@inlined
def _exponentiate(length: int, emissions: np.ndarray) -> float:
    """Turn scores into factors of up to 1. Returns the log of what that took out, or else NaN."""
    zero, never, taken_out = spread(0.0), spread(-np.inf), 0.0
    for t in range(length):
        tops, lows = never, spread(np.inf)
        for at in range(0, emissions.shape[1], LANES):
            scores = load(emissions, t, at)
            tops, lows = larger(scores, tops), smaller(if_above(scores, never, scores, lows), lows)
        top = largest(tops)
        if top == -np.inf or smallest(lows) - top < _SMALLEST_EXPONENT:
            return np.nan
        taken_out += top
        for at in range(0, emissions.shape[1], LANES):
            scores, emitted = load(emissions, t, at), zero
            if any_above(scores, never):
                emitted = _exp(larger(scores - spread(top), spread(_SMALLEST_EXPONENT)))
                emitted = if_above(scores, never, emitted, zero)
            store(emissions, t, at, emitted)
    return taken_out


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
    zero, one = spread(0.0), spread(1.0)
    log_z, mass = _exponentiate(length, emissions), 1.0
    if np.isnan(log_z):
        return np.nan
    for t in range(length):
        sums = zero
        for block in range(len(limits) - 1):
            at, reached = block * LANES, one
            emitted = load(emissions, t, at)
            if t and any_above(emitted, zero):  # known labels rule most blocks out
                reached = _product(forward, t - 1, factors, sources, limits, block)
            sums = sums + emitted * reached
            store(forward, t, at, emitted * reached)
            store(emissions, t, at, if_above(reached, zero, emitted, zero))
        scale, lows = total(sums), one
        for at in range(0, forward.shape[1], LANES):
            shares = load(forward, t, at) * spread(1.0 / scale)
            lows = smaller(if_above(shares, zero, shares, one), lows)
            store(emissions, t, at, load(emissions, t, at) * spread(1.0 / scale))
            store(forward, t, at, shares)
        if scale < _SMALLEST_SCALE or any_above(spread(_SMALLEST_FORWARD), lows):
            return np.nan
        mass *= scale
        if not _SMALLEST_SCALE < mass < 1 / _SMALLEST_SCALE:
            log_z, mass = log_z + np.log(mass), 1.0
    return log_z + np.log(mass)


@kernel
def forward_backward(
    scores: np.ndarray,
    mask: np.ndarray,
    starts: np.ndarray,
    edges: np.ndarray,
    factors: np.ndarray,
    packed: np.ndarray,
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

    `factors` are exponentiated transitions, which `packed` and `transposed` hold too. `onward` and
    `forward` are scratch space. With an empty `path`, `pairs * packed` gains the expected
    transition counts. With a path, `marginals` has one column, for the probability of the path's
    run so far.
    """
    zero, one = spread(0.0), spread(1.0)
    for unit in range(len(starts) - 1):
        start = starts[unit]
        length = starts[unit + 1] - start
        if length == 0 or not exact[unit]:
            continue
        _copy_allowed(scores, mask, start, length, edges, onward)
        log_z[unit] = _forward(length, packed, sources, limits, onward, forward)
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
                    count = spread(forward[np.uint64(t), sources[k]]) * ahead
                    store(pairs, k, 0, load(pairs, k, 0) + count)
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

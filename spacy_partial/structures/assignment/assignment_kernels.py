"""Sums over the matchings between arguments and unique labels, by subsets of the smaller side."""

import numpy as np

from ...kernels.compiled import kernel

# No weight is above 1, so whatever underflows is negligible beside a total of this size.
_SMALLEST_TOTAL = 1e-200


@kernel
def _add_product(total: float, a: float, b: float, logs: bool) -> float:
    if not logs:
        return total + a * b
    high, low = max(total, a + b), min(total, a + b)
    return high if low == -np.inf else high + np.log1p(np.exp(low - high))


@kernel
def matchings(weights: np.ndarray, slopes: np.ndarray, table: np.ndarray, logs: bool) -> float:
    """The summed weight of all matchings of rows with columns. `slopes` gets its derivatives.

    The last column weighs leaving each row unmatched, and the last row each column. With `logs`,
    every number is a logarithm. `table` is scratch space: a row for each of the larger side, two
    more, and a column for each subset of the smaller side.
    """
    if weights.shape[0] < weights.shape[1]:
        weights, slopes = weights.T, slopes.T
    steps, slots = weights.shape[0] - 1, weights.shape[1] - 1
    zero, one = (-np.inf, 0.0) if logs else (0.0, 1.0)
    subsets = 1 << slots
    # table[step, used]: the weight of the rows before `step`, if they take exactly these columns.
    for used in range(subsets):
        table[0, used] = zero if used else one
    for step in range(steps):
        for used in range(subsets):
            total = _add_product(zero, table[step, used], weights[step, slots], logs)
            for slot in range(slots):
                if used >> slot & 1:
                    before = table[step, used ^ (1 << slot)]
                    total = _add_product(total, before, weights[step, slot], logs)
            table[step + 1, used] = total
    # table[rest, used]: the weight of all that follows, once these columns are taken.
    rest = steps + 1
    table[rest, subsets - 1] = one
    for slot in range(slots):
        slopes[steps, slot] = zero
    for used in range(subsets - 2, -1, -1):
        for slot in range(slots):
            if not used >> slot & 1:
                after = table[rest, used | (1 << slot)]
                table[rest, used] = _add_product(zero, after, weights[steps, slot], logs)
                slope = slopes[steps, slot]
                slopes[steps, slot] = _add_product(slope, table[steps, used], after, logs)
    for step in range(steps - 1, -1, -1):
        for slot in range(slots + 1):
            slopes[step, slot] = zero
        # Subsets are visited before their supersets, so one row can be updated in place.
        for used in range(subsets):
            before, total = table[step, used], zero
            for slot in range(slots + 1):
                if not used >> slot & 1:
                    after = table[rest, (used | (1 << slot)) & (subsets - 1)]
                    total = _add_product(total, after, weights[step, slot], logs)
                    slopes[step, slot] = _add_product(slopes[step, slot], before, after, logs)
            table[rest, used] = total
    return table[rest, 0]


@kernel
def scaled_sums(
    scores: np.ndarray,
    mask: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    local: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    table: np.ndarray,
    log_z: np.ndarray,
    marginals: np.ndarray,
) -> None:
    """Fill `log_z` and `marginals`, which hold zeros. A unit that needs log space gets NaN.

    The weights are each argument's independent softmax, which is all that a `local` unit gets.
    """
    n_labels = scores.shape[1]
    for unit in range(len(starts) - 1):
        start, size = starts[unit], starts[unit + 1] - starts[unit]
        for row in range(start, start + size):
            top, total = -np.inf, 0.0
            for label in range(n_labels):
                if mask[row, label] and scores[row, label] > top:
                    top = scores[row, label]
            if top == -np.inf:
                log_z[unit] = top
                continue
            for label in range(n_labels):
                if mask[row, label]:
                    marginals[row, label] = np.exp(scores[row, label] - top)
                    total += marginals[row, label]
            for label in range(n_labels):
                marginals[row, label] /= total
            log_z[unit] += top + np.log(total)
        if local[unit] or size < 2:
            continue
        for k in range(size + 1):
            for place in range(weights.shape[1]):
                weights[k, place] = 1.0 if k == size else 0.0
            for label in range(n_labels if k < size else 0):
                weights[k, columns[label]] += marginals[start + k, label]
        # A literal False would compile `matchings` a second time.
        valid = matchings(weights[: size + 1], slopes[: size + 1], table, local[unit])
        scale = 0.0
        if valid >= _SMALLEST_TOTAL:
            scale = 1.0 / valid
            log_z[unit] += np.log(valid)
        elif log_z[unit] > -np.inf:
            log_z[unit] = np.nan
        for k in range(size):
            for label in range(n_labels):
                marginals[start + k, label] *= slopes[k, columns[label]] * scale

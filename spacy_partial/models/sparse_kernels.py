"""Hashing features, finding their rows, summing the rows, and updating them.

`slots` is a hash table with a row of eight entries for each bucket, which is one cache line. A full
bucket spills into the next, and their number is a power of two. An entry holds a key's high bits
and, below them, its row plus one. Saved models depend on how `hash_features` mixes.
Weights and gradients are padded float32. Rows lie all over memory, so they are fetched ahead.
"""

import numpy as np

from ..kernels.compiled import inlined, kernel
from ..kernels.lanes import load, matching, prefetch, rounded, spread, store, total
from ..kernels.padding import LANES

_ROW_BITS = np.uint64(2**26 - 1)
_KEY_BITS = ~_ROW_BITS
_NOTHING, _ONE = np.uint64(0), np.uint64(1)
_MULTIPLIER, _FOLD = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_BEYOND_CONTEXT = np.uint64(2**64 - 1)
_TOP_BIT = np.uint64(2**63)
_ZERO = np.float32(0.0)
_KEYS_AHEAD, _ROWS_AHEAD = 96, 16
_VARIABLES_AT_ONCE = 64  # whose columns and keys stay in the nearest cache


@inlined
def _whole(lanes: np.ndarray, rounds: bool) -> np.ndarray:
    return rounded(lanes) if rounds else lanes


@kernel
def hash_features(
    columns: np.ndarray,
    opens_context: np.ndarray,
    parts: np.ndarray,
    limits: np.ndarray,
    seeds: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Template `f` joins the (column, offset) pairs in `parts[limits[f]:limits[f + 1]]`."""
    reach = 0
    for offset in parts[:, 1]:
        reach = max(reach, abs(offset))
    # A few variables at a time are laid out by column, so that each part is one vectorised loop.
    window = np.empty((columns.shape[1], _VARIABLES_AT_ONCE + 2 * reach), dtype=np.uint64)
    contexts = np.empty(window.shape[1], dtype=np.int64)
    block = np.empty((len(seeds), _VARIABLES_AT_ONCE), dtype=np.uint64)
    for first in range(0, len(keys), _VARIABLES_AT_ONCE):
        context = 0
        for k in range(window.shape[1]):
            other = first - reach + k
            is_real = 0 <= other < len(keys)
            context += not is_real or other == 0 or opens_context[other]
            contexts[k] = context
            for column in range(columns.shape[1] if is_real else 0):
                window[column, k] = columns[np.uint64(other), column]
        for f in range(len(seeds)):
            for k in range(_VARIABLES_AT_ONCE):
                block[f, k] = seeds[f]
            for part in range(limits[f], limits[f + 1]):
                # Unsigned, so that numba leaves out the check for negative indices.
                source, here = np.uint64(parts[part, 0]), np.uint64(reach)
                there = np.uint64(reach + parts[part, 1])
                for k in range(np.uint64(_VARIABLES_AT_ONCE)):
                    inside = contexts[there + k] == contexts[here + k]
                    value = window[source, there + k]
                    key = (block[f, k] ^ (value if inside else _BEYOND_CONTEXT)) * _MULTIPLIER
                    block[f, k] = key ^ (key >> _FOLD)
        for k in range(min(_VARIABLES_AT_ONCE, len(keys) - first)):
            for f in range(len(seeds)):
                keys[np.uint64(first + k), f] = block[f, k] | _TOP_BIT


@inlined
def _entry(slots: np.ndarray, key: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The key's entry, or zero, and the bucket where the search ended.

    All of a bucket is compared at once, since a processor cannot guess which entry will match.
    """
    wrap = np.uint64(len(slots) - 1)
    bucket = key & wrap
    while True:
        entry = matching(load(slots, bucket, 0), key, _KEY_BITS)
        if (entry != _NOTHING) | (slots[bucket, LANES - 1] == _NOTHING):
            return entry, bucket
        bucket = (bucket + _ONE) & wrap


@inlined
def _prefetch_bucket(slots: np.ndarray, keys: np.ndarray, k: int) -> None:
    key = keys[np.uint64(min(k + _KEYS_AHEAD, len(keys) - 1))]
    prefetch(slots, np.int64(key & np.uint64(len(slots) - 1)) * LANES)


@kernel
def find_rows(keys: np.ndarray, slots: np.ndarray, rows: np.ndarray) -> None:
    """Fill `rows`, with -1 for a key that is absent or zero. Both arrays are flat."""
    for k in range(len(keys)):
        _prefetch_bucket(slots, keys, k)
        rows[k] = np.int64(_entry(slots, keys[k])[0] & _ROW_BITS) - 1


@kernel
def add_keys(keys: np.ndarray, slots: np.ndarray, row_keys: np.ndarray, n_rows: int) -> int:
    """Give each new key the next row, while `row_keys` has room. Returns the number of rows."""
    for k, key in enumerate(keys):
        _prefetch_bucket(slots, keys, k)
        entry, bucket = _entry(slots, key)
        if entry == _NOTHING and key != _NOTHING and n_rows < len(row_keys):
            row_keys[n_rows], place = key, 0
            n_rows += 1
            for lane in range(LANES):
                place += slots[bucket, lane] != _NOTHING
            slots[bucket, place] = (key & _KEY_BITS) | np.uint64(n_rows)
    return n_rows


@kernel
def sum_rows(
    rows: np.ndarray, weights: np.ndarray, unit: float, rounds: bool, scores: np.ndarray
) -> None:
    """If it `rounds`, each weight is first rounded to a multiple of `unit`. Otherwise the weights
    are in that unit already.

    Three blocks are summed at once, so that none waits. An absent row is row 0 times zero.
    """
    width, per_unit = weights.shape[1], np.float32(1 / unit if rounds else 1)
    sums = np.empty((1, width), dtype=np.float32)
    for variable in range(len(rows)):
        later = min(variable + 2, len(rows) - 1)
        for first in range(0, width, 3 * LANES):
            second, third = min(first + LANES, width - LANES), min(first + 2 * LANES, width - LANES)
            a = b = c = spread(_ZERO)
            for f in range(rows.shape[1]):
                prefetch(weights, max(rows[later, f], 0) * width + first)
                prefetch(weights, max(rows[later, f], 0) * width + third)
                row = max(rows[variable, f], 0)
                factor = spread(per_unit * np.float32(rows[variable, f] >= 0))
                a = a + _whole(load(weights, row, first) * factor, rounds)
                b = b + _whole(load(weights, row, second) * factor, rounds)
                c = c + _whole(load(weights, row, third) * factor, rounds)
            store(sums, 0, first, a)
            store(sums, 0, second, b)
            store(sums, 0, third, c)
        for label in range(scores.shape[1]):
            scores[variable, label] = sums[0, label] * unit


@kernel
def gradient_sizes(d_scores: np.ndarray, sizes: np.ndarray) -> None:
    for variable in range(len(d_scores)):
        size = 0.0
        for label in range(d_scores.shape[1]):
            size += abs(d_scores[variable, label])
        sizes[variable] = size


@kernel
def share_gradient(
    d_scores: np.ndarray, variables: np.ndarray, sharing: np.ndarray, shared: np.ndarray
) -> None:
    """`shared = d_scores[variables] @ sharing`, on this thread, which BLAS would not promise."""
    for place, variable in enumerate(variables):
        for at in range(0, sharing.shape[1], LANES):
            block = spread(_ZERO)
            for source in range(len(sharing)):
                d_score = spread(np.float32(d_scores[variable, source]))
                block = block + d_score * load(sharing, source, at)
            store(shared, place, at, block)


@kernel
def gather_gradient(
    rows: np.ndarray,
    d_scores: np.ndarray,
    places: np.ndarray,
    touched: np.ndarray,
    gradient: np.ndarray,
) -> int:
    """Sum the gradient by row, into the first places of `touched` and `gradient`.

    `places` is scratch space of a zero for each row, and is left so. Returns how many there are.
    """
    n_touched = 0
    for variable in range(len(rows)):
        later = min(variable + 2, len(rows) - 1)
        for f in range(rows.shape[1]):
            prefetch(places, rows[later, f])
            row = rows[variable, f]
            if row < 0:
                continue
            place = places[row] - 1
            if place < 0:
                touched[n_touched] = row
                for at in range(0, gradient.shape[1], LANES):
                    store(gradient, n_touched, at, load(d_scores, variable, at))
                n_touched += 1
                places[row] = n_touched
                continue
            for at in range(0, gradient.shape[1], LANES):
                store(gradient, place, at, load(gradient, place, at) + load(d_scores, variable, at))
    for place in range(n_touched):
        places[touched[place]] = 0
    return n_touched


@kernel
def adagrad(
    touched: np.ndarray,
    gradient: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    learn_rate: float,
) -> None:
    """One step on each touched row, with one sum of squared gradients for the row."""
    for place, row in enumerate(touched):
        later = touched[min(place + _ROWS_AHEAD, len(touched) - 1)]
        for at in range(0, weights.shape[1], 2 * LANES):  # a cache line
            prefetch(weights, later * weights.shape[1] + at)
        prefetch(squares, later)
        square = spread(_ZERO)
        for at in range(0, weights.shape[1], LANES):
            square = square + load(gradient, place, at) * load(gradient, place, at)
        squares[row] += total(square)
        step = spread(np.float32(learn_rate / np.sqrt(squares[row])))
        for at in range(0, weights.shape[1], LANES):
            store(weights, row, at, load(weights, row, at) - step * load(gradient, place, at))


@kernel
def pool_tokens(places: np.ndarray, extents: np.ndarray, scores: np.ndarray) -> None:
    """Add each span's tokens to its scores. `places` is (n_tokens, 4, n_labels), for B, I, L and U.

    The spans from one token come in a row, by rising extent, which is 0 for the token alone.
    """
    first, reached, so_far = -1, 0, np.empty(scores.shape[1])
    for span, extent in enumerate(extents):
        if extent == 0:
            first, reached = first + 1, 1
            for label in range(len(so_far)):
                so_far[label] = places[first, 0, label]
                scores[span, label] += places[first, 3, label]
            continue
        for token in range(first + reached, first + extent):
            for label in range(len(so_far)):
                so_far[label] += places[token, 1, label]
        reached = extent
        for label in range(len(so_far)):
            scores[span, label] += so_far[label] + places[first + extent, 2, label]


@kernel
def unpool_tokens(d_scores: np.ndarray, extents: np.ndarray, d_places: np.ndarray) -> None:
    """The backward pass of `pool_tokens`."""
    first = -1
    for span, extent in enumerate(extents):
        first += extent == 0
        for token in range(first, first + extent + 1):
            place = 3 if extent == 0 else 0 if token == first else 1 + (token == first + extent)
            for label in range(d_scores.shape[1]):
                d_places[token, place, label] += d_scores[span, label]

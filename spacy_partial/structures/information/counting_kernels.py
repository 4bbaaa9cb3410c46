"""Counting the labellings of a graph with particles, and a ranking's linear extensions."""

import numpy as np

from ...kernels.compiled import kernel
from ..order.closure_kernels import State, narrow

_LARGEST_WEIGHT = 1e100  # its square is still a float


@kernel
def advance(
    swarm: State, pairs: np.ndarray, draws: np.ndarray, chosen: np.ndarray, weights: np.ndarray
) -> int:
    """Label pairs until the particles need resampling, and return how many.

    `draws` has a uniform number for each pair and particle, and `chosen` is scratch space for one
    set. A particle that meets a contradiction gets the weight zero.
    """
    excluded, planes, trail, inverses, supports = swarm
    n_labels, every = planes.shape[2], len(inverses) - 1
    for k in range(len(pairs)):
        total, squares = 0.0, 0.0
        for particle in range(len(weights)):
            left, n_left = every ^ excluded[particle, pairs[k, 0], pairs[k, 1]], 0
            for label in range(n_labels):
                n_left += left >> label & 1
            if n_left > 1 and weights[particle] > 0:
                for _ in range(int(draws[k, particle] * n_left)):
                    left &= left - 1
                chosen[0] = left & -left
                state = (excluded[particle], planes[particle], trail, inverses, supports)
                alive = narrow(state, np.int64(0), pairs[k : k + 1], chosen) >= 0
                weights[particle] *= n_left if alive else 0
            total += weights[particle]
            squares += weights[particle] ** 2
        # The effective number of particles has fallen to half.
        if total * total <= squares * len(weights) / 2 or total > _LARGEST_WEIGHT:
            return k + 1
    return len(pairs)


@kernel
def _extensions(ahead: np.ndarray, ways: np.ndarray, queue: np.ndarray) -> int:
    """Linear extensions, by a dynamic program over sets of items, which have a bit for each.

    `ways` holds zeros, and is left so. Only the sets that can open a ranking are visited.
    """
    ways[0], queue[0], head, size, count = 1, 0, 0, 1, 0
    while head < size:
        placed = queue[head]
        count, ways[placed] = ways[placed], 0
        head += 1
        for item in range(len(ahead)):
            if not placed >> item & 1 and not ahead[item] & ~placed:
                grown = placed | 1 << item
                if not ways[grown]:
                    queue[size] = grown
                    size += 1
                ways[grown] += count
    return count


@kernel
def count_after_each(
    pairs: np.ndarray, ahead: np.ndarray, ways: np.ndarray, queue: np.ndarray, counts: np.ndarray
) -> None:
    """`ahead` starts as zeros, and ends as the set of items known to precede each item."""
    counts[0] = 1
    for item in range(len(ahead)):
        counts[0] *= item + 1
    for k in range(len(pairs)):
        first, second = pairs[k, 0], pairs[k, 1]
        if ahead[second] >> first & 1:
            counts[k + 1] = counts[k]
            continue
        for item in range(len(ahead)):
            if item == second or ahead[item] >> second & 1:
                ahead[item] |= ahead[first] | 1 << first
        counts[k + 1] = _extensions(ahead, ways, queue)

"""Labelling the pairs of one graph at random, many times side by side."""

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

"""Linear extensions, by a dynamic program over subsets. A set of items has a bit for each."""

import numpy as np

from ...kernels.compiled import kernel


@kernel
def _extensions(ahead: np.ndarray, ways: np.ndarray, queue: np.ndarray) -> int:
    """`ways` holds zeros, and is left so. Only the sets that can open a ranking are visited."""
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

"""I_k of a ranking, whose variables are the comparisons of every two items, in bits.

Renaming the items changes no count, so the true ranking is always taken to be 0, 1, 2, ...
"""

from itertools import permutations

import numpy as np

MAX_EXACT_ITEMS = 7  # their 21 pairs have two million subsets
MAX_ITEMS = 20  # a count visits up to a million subsets of them, and 20! still fits 64 bits


def ranking_information(n_items: int) -> np.ndarray:
    """I_0 to I_d exactly, from the rankings that agree with each subset of the pairs."""
    first, second = np.triu_indices(n_items, 1)
    ranks = np.array(list(permutations(range(n_items))))
    agreeing = (ranks[:, first] < ranks[:, second]) @ (1 << np.arange(len(first)))
    counts, sizes = np.bincount(agreeing), np.zeros(1, dtype=np.int8)
    for pair in range(len(first)):
        # A ranking that agrees with a subset also agrees with that subset less this pair.
        halves = counts.reshape(-1, 2, 1 << pair)
        halves[:, 0] += halves[:, 1]
        sizes = np.append(sizes, sizes + 1)
    left = np.bincount(sizes, np.log2(counts)) / np.bincount(sizes)
    return left[0] - left


def ranking_trial(n_items: int, rng: np.random.Generator) -> np.ndarray:
    """The bits known after each comparison, made in random order. Their expectation is I_k."""
    pairs = rng.permutation(np.column_stack(np.triu_indices(n_items, 1)))
    left = np.log2(count_rankings(n_items, pairs))
    return left[0] - left


def count_rankings(n_items: int, pairs: np.ndarray) -> np.ndarray:
    """The linear extensions of the first 0, 1, 2, ... `pairs`, each an item and one after it."""
    from . import counting_kernels

    counts = np.empty(len(pairs) + 1, dtype=np.int64)
    ways, queue = np.zeros((2, 1 << n_items), dtype=np.int64)
    ahead = np.zeros(n_items, dtype=np.int64)
    counting_kernels.count_after_each(np.ascontiguousarray(pairs), ahead, ways, queue, counts)
    return counts

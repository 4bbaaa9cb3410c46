"""I_k of sequences and assignments, exactly, as I_0 to I_d in bits.

With every valid structure equally likely, I_k (Ning et al. 2019, equation 3) is the entropy of the
labels of k variables, averaged over every choice of those variables.
"""

import numpy as np
from scipy.special import entr, gammaln, xlogy

from ..sequence.chain import Chain


def chain_information(chain: Chain, length: int) -> np.ndarray:
    """Takes time in proportion to the square of the length times the square of the labels.

    Uniform sequences are a Markov chain, so each known label adds its entropy given the known
    label before it. That leaves only the chance that two places are such neighbours.
    """
    alone, by_gap = _chain_entropies(chain, length)
    k, gaps = np.arange(1, length + 1)[:, None], np.arange(1, length)
    choices = _log_choose(length, k)
    is_first = np.exp(_log_choose(np.arange(length)[::-1], k - 1) - choices)
    are_neighbours = np.exp(_log_choose(length - gaps - 1, k - 2) - choices)
    return np.append(0.0, is_first @ alone + are_neighbours @ by_gap) / np.log(2)


def assignment_information(size: int, n_unique: int, n_free: int) -> np.ndarray:
    """Each of `n_unique` labels is used at most once, and `n_free` others any number of times.

    How many assignments are left depends only on how many unique labels the known ones use up.
    """
    if not n_free:
        return np.append(0.0, np.log2(float(n_unique) - np.arange(size)).cumsum())
    used = np.arange(min(size, n_unique) + 1)
    with np.errstate(divide="ignore"):
        log_left, log_free = np.log(n_unique - used), np.log(n_free)
    # By variables and unique labels used: the ways to get there, and the ways to go on from there.
    ways_to, ways_on = np.full((2, size + 1, len(used)), -np.inf)
    ways_to[0, 0] = ways_on[size] = 0.0
    for k in range(size):
        before, after = ways_to[k], ways_on[size - k]
        by_unique = np.append(-np.inf, (before + log_left)[:-1])
        ways_to[k + 1] = np.logaddexp(before + log_free, by_unique)
        by_unique = np.append(after[1:], -np.inf) + log_left
        ways_on[size - k - 1] = np.logaddexp(after + log_free, by_unique)
    log_shares = ways_on - ways_on[0, 0]
    return (np.exp(ways_to + log_shares) * (0.0 - log_shares)).sum(axis=1) / np.log(2)


def _chain_entropies(chain: Chain, length: int) -> tuple[np.ndarray, np.ndarray]:
    """In nats: each label's entropy, and the sum of those given the label 1, 2, ... places back."""
    legal = chain.legal.astype(float)
    forward = _scaled_counts(chain.first, legal, length)
    backward = _scaled_counts(chain.last, legal.T, length)[::-1]
    marginals = forward * backward
    marginals /= marginals.sum(axis=1, keepdims=True)
    alone = entr(marginals).sum(axis=1)
    # Two labels weigh forward * paths * backward, so their entropy has a term for each factor.
    left, right = (xlogy(marginals, counts).sum(axis=1) for counts in (forward, backward))
    by_gap, paths = np.empty(length - 1), np.eye(len(legal))
    for gap in range(1, length):
        paths = paths @ legal
        paths /= paths.max()
        totals = (forward[:-gap] @ paths * backward[gap:]).sum(axis=1)
        between = (forward[:-gap] @ xlogy(paths, paths) * backward[gap:]).sum(axis=1) / totals
        joint = np.log(totals) - left[:-gap] - between - right[gap:]
        by_gap[gap - 1] = (joint - alone[:-gap]).sum()
    return alone, by_gap


def _scaled_counts(start: np.ndarray, legal: np.ndarray, length: int) -> np.ndarray:
    """For each place, the share of the paths so far that end in each label."""
    counts, reached = np.empty((length, len(start))), start.astype(float)
    for place in range(length):
        counts[place] = reached / reached.sum()
        reached = counts[place] @ legal
    return counts


def _log_choose(n: np.ndarray | int, k: np.ndarray) -> np.ndarray:
    """-inf where k is below 0 or above n."""
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

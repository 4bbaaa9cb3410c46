"""Counting and drawing the labellings of a graph with too many to list.

This is sequential importance sampling with resampling. Each particle labels the pairs in turn,
choosing evenly among the labels that propagation leaves, and weighs the product of its numbers of
choices. The mean weight is an unbiased estimate of the count; its logarithm is slightly low.
"""

import numpy as np

from ...errors import InputError
from ..order.closure import Closure, renumbered
from ..order.composition import CompositionTable

PARTICLES = 128
_ATTEMPTS = 8  # a whole swarm seldom dies in dead ends


def order_trial(
    table: CompositionTable, pairs: np.ndarray, n_known: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The bits known about one random labelling, once each of `n_known` random pairs are known."""
    pairs = np.sort(renumbered(pairs)[1], axis=1)
    # Event by event, so that a choice meets its consequences soon and the weights stay even.
    pairs = pairs[np.lexsort((-pairs[:, 0], pairs[:, 1]))]
    anything = np.full(len(pairs), table.bits.sum())
    total, truth = count_and_draw(table, pairs, anything, rng)
    turns = rng.permutation(len(pairs))
    left = [
        count_and_draw(table, pairs, np.where(turns < k, truth, anything), rng)[0] if k else total
        for k in n_known
    ]
    return total - np.array(left)


def count_and_draw(
    table: CompositionTable, pairs: np.ndarray, sets: np.ndarray, rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    """An estimate of log2 of the labellings within `sets`, and one of them, nearly uniformly.

    Events are numbered without gaps, and a set of labels is a sum of the table's `bits`.
    """
    closure = Closure(table, pairs, sets)
    for _ in range(_ATTEMPTS):
        if closure.consistent and (found := _run_particles(closure, rng)):
            return found
    raise InputError(
        f"Sampling found no valid labels for a graph of {len(pairs):,} pairs in {_ATTEMPTS} "
        "attempts. Divide the document, or use a table that leaves more labels open."
    )


def _run_particles(closure: Closure, rng: np.random.Generator) -> tuple[float, np.ndarray] | None:
    from . import counting_kernels

    # The closure's state, but with a copy of `excluded` and `planes` for each particle.
    excluded, planes, shared = closure.state[0][None], closure.state[1][None], closure.state[2:]
    pairs, every = closure.pairs, closure.table.bits.sum()
    undecided = pairs[closure.mask().sum(axis=1) > 1]
    draws, chosen = rng.random((len(undecided), PARTICLES)), np.empty(1, dtype=np.int64)
    bits, done, parents = 0.0, 0, np.zeros(PARTICLES, dtype=np.int64)
    while done < len(undecided):
        excluded, planes, weights = excluded[parents], planes[parents], np.ones(PARTICLES)
        swarm = (excluded, planes, *shared)
        done += counting_kernels.advance(swarm, undecided[done:], draws[done:], chosen, weights)
        if not weights.any():
            return None
        bits += np.log2(weights.mean())
        limits = weights.cumsum()
        evenly = (np.arange(PARTICLES) + 1 - rng.random()) / PARTICLES
        parents = np.searchsorted(limits, evenly * limits[-1])
    return bits, every ^ excluded[rng.choice(parents), pairs[:, 0], pairs[:, 1]]

"""I_k by sampling, for any structure whose sum is exact."""

import numpy as np

from ..base import Allowed, Scores, Structure


def revealing_trials(
    structure: Structure, free: Allowed, rng: np.random.Generator
) -> list[np.ndarray]:
    """For each unit, the bits that are known after each label, from none on.

    The labels of a uniformly random structure are revealed in a random order. Each is drawn given
    the earlier ones, and its expected surprise is the entropy of that draw.
    """
    mask, zeros = free.mask.copy(), Scores(np.zeros(free.mask.shape))
    units = np.arange(len(free.lengths)).repeat(free.lengths)
    order, gains = np.lexsort((rng.random(len(mask)), units)), np.zeros(len(mask))
    for step in range(free.lengths.max(initial=0)):
        turns = free.starts[:-1][free.lengths > step] + step
        chances = structure.sum(zeros, free.with_mask(mask)).marginals.labels[order[turns]]
        gains[turns] = -(chances * np.log2(np.where(chances > 0, chances, 1))).sum(axis=1)
        labels = (chances / rng.exponential(size=chances.shape)).argmax(axis=1)
        mask[order[turns]] = np.eye(mask.shape[1], dtype=bool)[labels]
    return [np.append(0, part.cumsum()) for part in np.split(gains, free.starts[1:-1])]

"""The perceptron's loss, for labels that may be sets or unknown."""

from dataclasses import replace

import numpy as np

from ..structures import Allowed, Scores, Structure
from .base import Objective


class Perceptron(Objective):
    """The score of the best structure, less that of the best allowed one.

    With `local`, each variable is classified on its own, as in the LEARN step of Ning et al. 2019:
    the structure's constraints and transitions then play no part in training.
    """

    averaged = True

    def __init__(self, local: bool = False) -> None:
        self.local = local

    def __call__(
        self, structure: Structure, scores: Scores, allowed: Allowed
    ) -> tuple[float, Scores]:
        weights = allowed.log_weights
        if self.local:
            weighted = scores.labels if weights is None else scores.labels + weights
            guess = scores.labels.argmax(axis=1)
            target = np.where(allowed.mask, weighted, -np.inf).argmax(axis=1)
        else:
            guess = structure.best(scores, allowed.unconstrained())
            target = structure.best(scores, allowed)
        wrong = np.flatnonzero(guess != target)
        d_labels = np.zeros(scores.labels.shape)
        d_labels[wrong, guess[wrong]], d_labels[wrong, target[wrong]] = 1, -1
        loss = np.sum(scores.labels[wrong, guess[wrong]] - scores.labels[wrong, target[wrong]])
        if weights is not None:
            loss -= weights[np.arange(len(target)), target].sum()
        if self.local or scores.transitions is None:
            return float(loss), Scores(d_labels)
        taken = [_transitions(structure, path, allowed) for path in (guess, target)]
        d_transitions = taken[0] - taken[1]
        used = d_transitions != 0
        loss += np.sum(d_transitions[used] * scores.transitions[used])
        return float(loss), Scores(d_labels, d_transitions)


def _transitions(structure: Structure, labels: np.ndarray, allowed: Allowed) -> np.ndarray:
    """How often these labels take each transition. The structure knows which are neighbours."""
    only = np.arange(len(structure.labels)) == labels[:, None]
    level = Scores(np.zeros(only.shape), np.zeros((only.shape[1],) * 2))
    counts = structure.sum(level, replace(allowed.unconstrained(), mask=only)).marginals.transitions
    assert counts is not None
    return counts.round()

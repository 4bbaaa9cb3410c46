"""The perceptron's loss, for labels that may be sets or unknown."""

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
        following = np.setdiff1d(np.arange(len(guess)), allowed.starts)
        d_transitions = np.zeros(scores.transitions.shape)
        for path, sign in ((guess, 1), (target, -1)):
            np.add.at(d_transitions, (path[following - 1], path[following]), sign)
        used = d_transitions != 0
        loss += np.sum(d_transitions[used] * scores.transitions[used])
        return float(loss), Scores(d_labels, d_transitions)

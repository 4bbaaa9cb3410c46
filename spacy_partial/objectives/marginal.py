"""Marginal likelihood over the allowed structures (Tsuboi et al. 2008)."""

import numpy as np

from ..errors import InputError
from ..structures import Allowed, Scores, Structure
from ..structures.base import require_feasible
from .base import Objective


class MarginalLikelihood(Objective):
    """`log Z(all) - log Z(allowed)`, in nats: the usual CRF loss when the labels are complete.

    `l2` is the paper's Gaussian prior on the weights, as `1 / sigma^2`.

    Examples:
        >>> from spacy_partial import Chain
        >>> chain = Chain(["N", "V"])
        >>> scores = Scores(np.zeros((1, 2)))
        >>> loss, gradient = MarginalLikelihood()(chain, scores, chain.allow([["N"]]))
        >>> round(loss, 3), gradient.labels.tolist()
        (0.693, [[-0.5, 0.5]])
    """

    def __init__(self, l2: float = 0.0) -> None:
        if not 0 <= l2 < np.inf:
            raise InputError(f"l2 is {l2}. Give 0 for no penalty, or a positive number such as 1.")
        self.l2 = l2

    def __call__(
        self, structure: Structure, scores: Scores, allowed: Allowed
    ) -> tuple[float, Scores]:
        known = structure.sum(self._given_marks(structure, scores, allowed), allowed)
        require_feasible(known.log_z)
        everything = structure.sum(scores, allowed.unconstrained())
        d_labels, d_transitions = everything.marginals
        d_labels -= known.marginals.labels
        if d_transitions is not None:
            d_transitions -= known.marginals.transitions
        loss = float(np.sum(everything.log_z - known.log_z))
        if allowed.log_weights is None:  # then only rounding can take it below zero
            loss = max(loss, 0.0)
        return loss, Scores(d_labels, d_transitions)

    def _given_marks(self, structure: Structure, scores: Scores, allowed: Allowed) -> Scores:
        """The scores, plus the log-probability that a structure would be marked as it is."""
        return scores

    def penalty(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The L2 term and its gradient, for a model of your own. Add it once an epoch."""
        return self.l2 / 2 * float(np.sum(weights**2)), self.l2 * weights

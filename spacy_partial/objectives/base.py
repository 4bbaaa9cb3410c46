"""What the learner asks of a loss."""

from abc import ABC, abstractmethod

from ..structures import Allowed, Scores, Structure


class Objective(ABC):
    """A loss on scores.

    l2: adds `l2 / 2 * |weights|^2` once for the whole corpus.
    averaged: train by steps of one size, and predict with the weights' mean over all steps.
    reads_unmarked: whether a unit that nothing is said about has a gradient.
    """

    l2: float = 0.0
    averaged: bool = False
    reads_unmarked: bool = False

    @abstractmethod
    def __call__(
        self, structure: Structure, scores: Scores, allowed: Allowed
    ) -> tuple[float, Scores]:
        """The loss summed over the batch, and its gradient with respect to the scores."""

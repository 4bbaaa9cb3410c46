"""Losses and their gradients, from any scores."""

from .base import Objective
from .marginal import MarginalLikelihood
from .perceptron import Perceptron
from .unlabelled import ExpectedEntityRatio, PositiveUnlabelled, SpanOnlyLikelihood

__all__ = [
    "ExpectedEntityRatio",
    "MarginalLikelihood",
    "Objective",
    "Perceptron",
    "PositiveUnlabelled",
    "SpanOnlyLikelihood",
]

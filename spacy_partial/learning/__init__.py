"""Fitting models to Problems, and decoding them."""

from .fitting import Recipe, Schedule, fit
from .learner import Learner
from .self_training import self_train

__all__ = ["Learner", "Recipe", "Schedule", "fit", "self_train"]

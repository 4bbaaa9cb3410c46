"""The one value in which stages, models, losses and workflows meet."""

from .problem import Inputs, Problem, Skipped, Vectors
from .token_table import Grid, TokenTable

__all__ = ["Grid", "Inputs", "Problem", "Skipped", "TokenTable", "Vectors"]

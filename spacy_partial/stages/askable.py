"""What a stage could ask about, and how much a model doubts each answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..problems import Problem


class Askable(NamedTuple):
    """A row for each possible question.

    names, chances: the answers, and the probability of each.
    worth: how much the answer would teach. It is negative where the marks give the answer.
    rows: the first and the last token asked about, and then those of any link.
    yes: for a question of yes or no, the column of yes.
    spans: for a model's question about a span, the chance that there is one to mark.
    """

    names: Sequence[str]
    chances: np.ndarray
    worth: np.ndarray
    rows: np.ndarray
    yes: int = -1
    spans: np.ndarray | None = None


def each_variable(problem: Problem, marginals: np.ndarray, has_model: bool) -> Askable:
    names, chances = summed(marginals, problem.structure.answers)
    is_open = np.count_nonzero(chances, axis=1) > 1
    worth = np.where(is_open, doubt(chances), -1) if has_model else is_open - 1.0
    return Askable(names, chances, worth, np.hstack([problem.anchors[:, :1], problem.anchors]))


def summed(marginals: np.ndarray, names: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Add up the columns that have the same name."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) == len(names):
        return distinct, marginals
    return distinct, marginals @ (np.array(names)[:, None] == np.array(distinct))


def doubt(chances: np.ndarray) -> np.ndarray:
    """The doubt between the two likeliest answers. Entropy also counts the many unlikely ones,
    which are high for any rare word, and needed more labels.
    """
    if chances.shape[1] < 2:
        return np.zeros(len(chances))
    second, first = np.partition(chances, -2, axis=1)[:, -2:].T
    return np.maximum(1 - first + second, 0)

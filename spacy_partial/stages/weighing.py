"""Marks that may be wrong, as log-weights on the labels that they name."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..annotation import Mark

if TYPE_CHECKING:
    from .constraints import Constraint

# In the loss a mark's odds multiply the model's, which are very low for a name that it has not met.
# At face value, a corpus whose marks all had the probability 0.8 would teach little but O.
EMPHASIS = 3.0
_LEAST_PROBABILITY = 1e-3


class Weight(float):
    """A probability that encoding turns into log-weights. With any other, it narrows the labels,
    since scoring and decoding need one reading of the marks.
    """


def weighed(marks: Iterable[Mark]) -> list[Mark]:
    """The marks for a loss, in which the unsure ones weigh."""
    return [m._replace(probability=Weight(m.probability or 0)) if m.is_unsure else m for m in marks]


def weighs(mark: Mark) -> bool:
    return type(mark.probability) is Weight


def is_unlikely(mark: Mark) -> bool:
    return mark.is_unsure and (mark.probability or 0) < 0.5


def log_weights(shape: tuple[int, ...], constraints: Sequence["Constraint"]) -> np.ndarray:
    """Each constraint gives its log-odds to the labels that it allows. The best label has 0."""
    rows: dict[frozenset[int], int] = {}
    said = [
        (variable, rows.setdefault(labels, len(rows)), sign, constraint.mark.probability)
        for constraint in constraints
        for variable, labels, sign in _statements(constraint)
    ]
    variables, sets, signs, chances = map(np.array, zip(*said))
    table = np.zeros((len(rows), shape[1]))
    for labels, row in rows.items():
        table[row, list(labels)] = 1.0
    chances = np.clip(chances, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    odds = EMPHASIS * signs * np.log(chances / (1 - chances))
    weights = np.zeros(shape)
    np.add.at(weights, variables, odds[:, None] * table[sets])
    return weights - weights.max(axis=1, keepdims=True)


def _statements(constraint: "Constraint") -> Iterator[tuple[int, frozenset[int], float]]:
    """Each variable, its labels, and the share of the log-odds that they get.

    Weights are on single variables, so a rule can only be approached: alternatives favour any of
    their labels, and the tokens of a rejected span share its penalty.
    """
    for variable, labels in enumerate(constraint.label_sets, constraint.start):
        yield variable, labels, 1.0
    if rule := constraint.rule:
        named: dict[int, frozenset[int]] = {}
        for start, label_sets in rule.patterns:
            for variable, labels in enumerate(label_sets, start):
                named[variable] = labels.union(named.get(variable, ()))
        for variable, labels in named.items():
            yield variable, labels, 1.0 if rule.required else -1 / len(named)

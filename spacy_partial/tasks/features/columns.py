"""The columns that feature templates read, for variables that are about several tokens.

A column is an attribute of a *place* (`first.lower`), or a *measure* (`distance`). A stage gives
each as a function of its variables, which is called only if a template needs it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .tokens import Tokens, is_attribute

NOWHERE = -1  # a place that a variable does not have
_DISTANCES = np.array([1, 2, 3, 4, 5, 7, 10, 15, 25])


@dataclass(frozen=True)
class Columns:
    """The place named "" is the variable's own token."""

    places: Mapping[str, Callable[[Any], np.ndarray]]
    measures: Mapping[str, Callable[[Any], np.ndarray]] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        place, _, attribute = name.rpartition(".")
        return name in self.measures or (place in self.places and is_attribute(attribute))

    def gather(self, names: Sequence[str], tokens: Tokens, variables: Any, n: int) -> np.ndarray:
        """uint64 (n, n_names)."""
        placed = {name: name.rpartition(".") for name in names if name not in self.measures}
        attributes = sorted({attribute for _, _, attribute in placed.values()})
        table = np.vstack([tokens.attributes(attributes), np.zeros(len(attributes), np.uint64)])
        rows = {place: self.places[place](variables) for place, _, _ in placed.values()}
        columns = np.empty((n, len(names)), dtype=np.uint64)
        for k, name in enumerate(names):
            if name in placed:
                place, _, attribute = placed[name]
                columns[:, k] = table[rows[place], attributes.index(attribute)]
            else:
                columns[:, k] = self.measures[name](variables)
        return columns


def nearby(tokens: Tokens, rows: np.ndarray, offset: int) -> np.ndarray:
    """The tokens `offset` away from these, within their passage."""
    others = np.clip(rows + offset, 0, len(tokens) - 1)
    inside = (others == rows + offset) & (tokens.passages[others] == tokens.passages[rows])
    return np.where(inside, others, NOWHERE)


def between(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The rows that lie strictly between the two limits."""
    return np.where((low < rows) & (rows < high), rows, NOWHERE)


def banded(distances: np.ndarray) -> np.ndarray:
    """Signed distances, told apart finely when small and coarsely when large."""
    return np.sign(distances) * np.searchsorted(_DISTANCES, np.abs(distances), side="right")


def count_between(flags: np.ndarray, a: np.ndarray, b: np.ndarray, most: int) -> np.ndarray:
    """How many flagged tokens lie strictly between `a` and `b`, up to `most`."""
    totals = np.concatenate([[0], np.cumsum(flags)])
    return np.clip(totals[np.maximum(a, b)] - totals[np.minimum(a, b) + 1], 0, most)

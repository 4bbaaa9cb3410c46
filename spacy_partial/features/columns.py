"""Feature templates, such as `lower[-1]+lower[0]`, and the presets and columns that stages offer.

A column is an attribute of a token at some position (`first.lower`), or a *measure* (`distance`).
A stage gives each as a function of its variables, which is called only if a template needs it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, quote
from ..problems import Inputs, Problem
from ..structures import Structure
from .tokens import Tokens, is_attribute

NOWHERE = -1  # a position that a variable does not have
_DISTANCES = np.array([1, 2, 3, 4, 5, 7, 10, 15, 25])
PART = re.compile(r"([\w.]+)(?:\[([+-]?\d{1,2})\])?")
_TEMPLATE = re.compile(rf"{PART.pattern}(\+{PART.pattern})*")
_ENGLISH_COLUMN = re.compile(r"\bgroup\b")


class Correction(NamedTuple):
    """For a stage that corrects an earlier component.

    column: the one that holds the earlier label.
    attributes: the token attributes that it comes from.
    trusted: for a structure, each value of the column with the label that a new model gives it.
    kept_as: for a structure and the hash of such a value, the label that lets it stand. None if
        the earlier component found nothing there.
    """

    column: str
    attributes: tuple[str, ...]
    trusted: Callable[[Structure], Mapping[str, int]]
    kept_as: Callable[[Structure, int], int | None]


@dataclass(frozen=True)
class FeatureSet:
    """The defaults suit a stage with a variable for each token.

    presets: feature templates, by the name that a config gives.
    positions: the tokens whose attributes can be read. The one named "" needs no prefix.
    variables: from the tokens and a problem, what `positions` and `measures` are functions of.
    opens_context: the variables whose left edge a template such as `lower[-1]` does not cross.
    n_anchors: how many tokens a variable is about.
    of_tokens: for candidate spans, the features of each token, whose scores they sum.
    """

    presets: Mapping[str, Sequence[str]]
    positions: Mapping[str, Callable[[Any], np.ndarray]] | None = None
    measures: Mapping[str, Callable[[Any], np.ndarray]] = field(default_factory=dict)
    variables: Callable[[Tokens, Problem], Any] | None = None
    opens_context: Callable[[Problem], np.ndarray] = attrgetter("tokens.opens_passage")
    n_anchors: int = 1
    correction: Correction | None = None
    of_tokens: "FeatureSet | None" = None

    def __contains__(self, column: str) -> bool:
        position, _, attribute = column.rpartition(".")
        is_placed = position in (self.positions or [""]) and is_attribute(attribute)
        return is_placed or column in self.measures

    def takes(self, entry: str) -> bool:
        """Whether a config's entry means anything here."""
        return bool(expand([entry], self) or (self.of_tokens and self.of_tokens.takes(entry)))

    def read(self, tokens: Tokens, problem: Problem, columns: Sequence[str]) -> Inputs:
        if not self.positions and not self.measures:
            return Inputs(tokens.attributes(columns), self.opens_context(problem))
        variables = self.variables(tokens, problem) if self.variables else tokens
        positions = self.positions or {"": lambda _: problem.anchors[:, 0]}
        placed = {name: name.rpartition(".") for name in columns if name not in self.measures}
        attributes = sorted({attribute for _, _, attribute in placed.values()})
        table = np.vstack([tokens.attributes(attributes), np.zeros(len(attributes), np.uint64)])
        rows = {position: positions[position](variables) for position, _, _ in placed.values()}
        values = np.empty((len(problem), len(columns)), dtype=np.uint64)
        for k, name in enumerate(columns):
            if name in placed:
                position, _, attribute = placed[name]
                values[:, k] = table[rows[position], attributes.index(attribute)]
            else:
                values[:, k] = self.measures[name](variables)
        return Inputs(values, self.opens_context(problem))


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


def _meaning(entry: str, features: FeatureSet, lang: str) -> Sequence[str]:
    entry = entry.replace(" ", "")
    if entry in features.presets:
        preset = features.presets[entry]
        return preset if lang == "en" else [_ENGLISH_COLUMN.sub("casing", t) for t in preset]
    parts = PART.findall(entry) if _TEMPLATE.fullmatch(entry) else ()
    return [entry] if parts and all(name in features for name, _ in parts) else []


def expand(entries: Sequence[str], features: FeatureSet, lang: str = "en") -> list[str]:
    """The templates that a config's entries mean for a stage: those whose columns it has."""
    return list(dict.fromkeys(t for entry in entries for t in _meaning(entry, features, lang)))


def check_templates(entries: Sequence[str], stages: Sequence[FeatureSet], findings: str) -> None:
    for entry in entries:
        if not any(features.takes(entry) for features in stages):
            presets = stages[-1].presets
            raise InputError(
                f"{quote(entry)} is no feature template for {findings}. Give a preset "
                f"({', '.join(presets)}), or columns joined by +, as in "
                f"{quote(presets['words'][-1])}. docs/reference/training.md lists the columns."
            )

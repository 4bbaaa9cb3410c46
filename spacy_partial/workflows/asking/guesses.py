"""Guesses at where the findings are, which stand in for a model until there is one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from spacy.tokens import Doc

from ...problems import Problem, TokenTable
from ...stages.locating import as_one_span
from ...structures import Scores

_UNGUESSED = -7.0  # nats, for any label that nothing suggests
_JITTER = 0.3  # nats, so that a seed varies the questions, and equal guesses come from all over


class Guess(NamedTuple):
    """These rows of a `TokenTable` may be one span, or have one tag. No labels means any."""

    rows: range
    labels: tuple[str, ...]
    chance: float


class Guesser(Protocol):
    """A source of guesses. `tokens` are those of `docs`."""

    def __call__(self, docs: Sequence[Doc], tokens: TokenTable) -> Iterable[Guess]: ...


def guessed_scores(
    guessers: Sequence[Guesser], docs: Sequence[Doc], problem: Problem, rng: np.random.Generator
) -> Scores:
    """Scores under which each guess has about its chance."""
    structure = problem.structure
    scores = np.full(problem.evidence.mask.shape, _UNGUESSED)
    if structure.outside is not None:
        scores[:, structure.outside] = 0.0
    for guesser in guessers:
        for rows, labels, chance in guesser(docs, problem.tokens):
            odds = np.log(chance / (1 - chance) / len(labels or structure.classes))
            odds += rng.uniform(-_JITTER, _JITTER)
            for variable, columns in (cells := as_one_span(problem, rows, labels)):
                scores[variable, columns] = np.maximum(scores[variable, columns], odds / len(cells))
    return Scores(scores)

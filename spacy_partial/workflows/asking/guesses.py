"""Guesses at where the findings are, which stand in for a model until there is one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from spacy.tokens import Doc

from ...problems import Problem, TokenTable
from ...structures import Scores, SpanTags
from ...structures.sequence.span_tags import span_sets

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
    """Scores under which each guess has about its chance. A variable is a token."""
    structure = problem.structure
    scores = np.full(problem.evidence.mask.shape, _UNGUESSED)
    if isinstance(structure, SpanTags):
        scores[:, 0] = 0.0
    for guesser in guessers:
        for rows, labels, chance in guesser(docs, problem.tokens):
            odds = np.log(chance / (1 - chance) / len(labels or structure.classes))
            share = (odds + rng.uniform(-_JITTER, _JITTER)) / len(rows)
            if isinstance(structure, SpanTags):
                columns = list(map(list, span_sets(structure, len(rows), labels)))
            else:
                columns = [[structure.index[label] for label in labels]] * len(rows)
            for row, tags in zip(rows, columns):
                scores[row, tags] = np.maximum(scores[row, tags], share)
    return Scores(scores)

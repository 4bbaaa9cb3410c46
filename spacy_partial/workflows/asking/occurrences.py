"""Where a list's words occur, and which of those places to ask about first (Tsuboi et al. 2008)."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...problems import Problem, TokenTable
from ...stages.locating import as_one_span

_LEAST_CHANCE = 1e-12


class Occurrence(NamedTuple):
    """Characters that spell `word`, and may or may not be a word there.

    rows: its tokens, in the corpus that it was found in.
    labels: those that a term list gives it.
    """

    doc: int
    start: int
    end: int
    word: str
    rows: range
    labels: tuple[str, ...] = ()


class WordList:
    """A letter matches itself whether its accent is composed or not."""

    def __init__(self, words: Collection[str]) -> None:
        self.words = {normalize("NFD", word) for word in words}
        self._prefixes = {word[: k + 1] for word in self.words for k in range(len(word))}

    def occurrences(self, docs: Sequence[Doc], tokens: TokenTable) -> Iterator[Occurrence]:
        """Overlapping ones too. Variables are graphemes, so none is split."""
        for number, doc in enumerate(docs):
            text, (starts, ends) = doc.text, tokens.grid(number)
            offset = int(tokens.offsets[number])
            for first, start in enumerate(starts):
                for last in range(first, len(ends)):
                    word = normalize("NFD", text[start : ends[last]])
                    if word not in self._prefixes:
                        break
                    if word in self.words:
                        rows = range(offset + first, offset + last + 1)
                        yield Occurrence(number, start, ends[last], word, rows)


def undecided(
    found: Sequence[Occurrence], problem: Problem, marks: Sequence[Sequence[Mark]]
) -> list[Occurrence]:
    """Those that the marks allow to be a word, and do not force to be one."""
    possible = problem.structure.possible(problem.evidence)
    # Each tag of a rejected word may still be possible, in a longer or a shorter one.
    rejected = {
        (k, m.start, m.end)
        for k, doc_marks in enumerate(marks)
        for m in doc_marks
        if m.kind == "reject" and not m.link
    }
    return [
        each
        for each in found
        if each[:3] not in rejected and may_be_span(problem, possible, each.rows)
    ]


def may_be_span(problem: Problem, possible: np.ndarray, rows: range) -> bool:
    """Whether these tokens can be exactly one span, and are not bound to be."""
    cells = as_one_span(problem, rows)
    is_possible = all(possible[variable, columns].any() for variable, columns in cells)
    return is_possible and any(possible[variable].sum() > 1 for variable, _ in cells)


def worth(found: Sequence[Occurrence], problem: Problem, marginals: np.ndarray) -> np.ndarray:
    """What a model would learn from hearing that each is a word: its surprise, in nats.

    That is the surprise at the least likely of the word's tags. The paper's entropy does worse
    here: it passes over the places where a model from another domain is sure, and wrong.
    """
    chances = [
        min(
            marginals[variable, columns].sum() for variable, columns in as_one_span(problem, o.rows)
        )
        for o in found
    ]
    return -np.log(np.maximum(chances, _LEAST_CHANCE))


def ranking(
    words: Sequence[str], worths: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """The order in which to ask about occurrences of these words. Without `worths`, at random.

    An answer teaches much about the word's other occurrences, so each repeat counts for less.
    """
    order = rng.permutation(len(words))
    if worths is None:
        return order
    order = order[np.argsort(-worths[order], kind="stable")]
    asked: Counter[str] = Counter()
    discounted = worths[order]
    for place, occurrence in enumerate(order):
        asked[words[occurrence]] += 1
        discounted[place] /= asked[words[occurrence]]
    return order[np.argsort(-discounted, kind="stable")]

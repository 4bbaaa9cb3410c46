"""Guessing spans by how near an encoder puts their words to label names and example terms."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
from spacy.tokens import Doc

from ...encoders import Encoder
from ...features.tokens import Tokens
from ...formats import corpus_pipeline
from ...formats.terms.lists import Term
from ...formats.terms.matching import TermMatcher
from ...models.frozen import passages_of
from ...problems import TokenTable
from .guesses import Guess
from .spelling import SpellingGuesser

_MOST_TOKENS = 30_000  # of the pool are encoded, which takes a CPU a minute or two
_OCCURRENCES = 5  # of a term stand for it
_MOST_TERMS = 200
_LIKELY, _JOINING = 0.05, 0.08  # shares of the words: that begin a guess, and that extend one
_LEAST, _MOST = 0.5, 0.9  # chances of the last guess and the first
_SPELLING = 5.0  # deviations for a sure name. A label's name alone is a weak sign of its words.
_ANY_KIND, _MADE_UP = "thing", ("Kalven", "Oresta", "Miradin", "Tebor")
_WORD = re.compile(r"[^\W_]+|[^\w\s]")


class SimilarityGuesser:
    """Each label is a direction: the mean vector of its examples in the pool, or else what its
    name makes of an unknown word. In a sample of the pool, the words nearest to one are guessed.
    """

    def __init__(
        self, encoder: str, pool: Sequence[Doc], labels: Sequence[str], examples: Sequence[Term]
    ) -> None:
        self._encoder, self._pool, self._labels = Encoder(encoder), pool, labels
        self._examples = examples[:: len(examples) // _MOST_TERMS + 1]
        self._encoder.revision  # noqa: B018  (a missing encoder is an error now, and not later)

    def __call__(self, docs: Sequence[Doc], tokens: TokenTable) -> Iterator[Guess]:
        for number, doc in enumerate(docs):
            offset = int(tokens.offsets[number])
            for rows, labels, chance in self._guesses.get(doc.text, ()):
                yield Guess(range(offset + rows.start, offset + rows.stop), labels, chance)

    @cached_property
    def _guesses(self) -> dict[str, list[Guess]]:
        """By the text of each Doc, with rows that count from its start."""
        tokens = Tokens(self._sample())
        if tokens.is_punctuation.all():
            return {}
        vectors = self._encoder.vectors(passages_of(tokens)).astype(np.float32)
        # A few dimensions of a transformer are huge, and would decide every angle.
        mean, spread = vectors.mean(axis=0), vectors.std(axis=0) + 1e-6
        vectors -= mean
        vectors /= spread
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
        directions = self._directions(tokens, vectors, spread)
        nearness = vectors @ directions.T
        nearness /= nearness.std(axis=0) + 1e-6
        by_name = [not self._terms(label) for label in self._labels]
        for rows, _, chance in SpellingGuesser(self._pool)(tokens.docs, tokens):
            nearness[rows.start : rows.stop, by_name] += _SPELLING * chance
        nearness[tokens.is_punctuation] = -np.inf
        ranks = np.argsort(np.argsort(-nearness.max(axis=1))) / len(tokens)
        guesses: dict[str, list[Guess]] = {}
        runs = np.cumsum((ranks >= _JOINING) | tokens.opens_passage)
        for _, run in groupby(np.flatnonzero(ranks < _JOINING).tolist(), runs.__getitem__):
            words = list(run)
            if (rank := ranks[words].min()) < _LIKELY:
                doc = int(tokens.owners(np.array(words[0])))
                first, label = words[0] - tokens.offsets[doc], nearness[words].sum(axis=0).argmax()
                chance = _MOST - (_MOST - _LEAST) * rank / _LIKELY
                guess = Guess(range(first, first + len(words)), (self._labels[label],), chance)
                guesses.setdefault(tokens.docs[doc].text, []).append(guess)
        return guesses

    @cached_property
    def _matcher(self) -> TermMatcher:
        lang = self._pool[0].vocab.lang if self._pool else ""
        return TermMatcher(self._examples, corpus_pipeline(lang or "xx"))

    def _sample(self) -> list[Doc]:
        """Docs from all over the pool, and those that show each example in use."""
        docs = list({doc.text: doc for doc in self._pool}.values())
        step, shown, sample = sum(map(len, docs)) // _MOST_TOKENS + 1, Counter[str](), []
        for number, doc in enumerate(docs):
            matches = self._matcher(doc) if self._examples and step > 1 else []
            terms = [match.terms[0].text for match in matches]
            if number % step == 0 or any(shown[term] < _OCCURRENCES for term in terms):
                shown.update(terms)
                sample.append(doc)
        return sample

    def _directions(self, tokens: Tokens, vectors: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """(n_labels, width). An example with no label stands for each of them."""
        rows: dict[str, list[int]] = {}
        for number, doc in enumerate(tokens.docs if self._examples else ()):
            grid, offset = tokens.grid(number), tokens.offsets[number]
            for start, end, _, terms in self._matcher(doc):
                for term in terms:
                    rows.setdefault(term.text, []).extend(
                        offset + np.array(grid.touched(start, end))
                    )

        def of_term(term: str) -> np.ndarray:
            if rows.get(term):
                return vectors[rows[term]].mean(axis=0)
            return (self._introduced(_ANY_KIND, [term]) - unnamed) / spread

        unnamed, directions = self._introduced(_ANY_KIND, _MADE_UP), []
        for label in self._labels:
            found = list(map(of_term, self._terms(label)))
            found = found or [(self._introduced(label.lower(), _MADE_UP) - unnamed) / spread]
            directions.append(sum(vector / (np.linalg.norm(vector) + 1e-6) for vector in found))
        return np.array(directions)

    def _terms(self, label: str) -> list[str]:
        return [term.text for term in self._examples if label in (term.labels or self._labels)]

    def _introduced(self, kind: str, names: Sequence[str]) -> np.ndarray:
        """The mean vector of the names, each read as in "city: Kalven". The word city is like other
        common nouns, but a name that it introduces is like those of cities.
        """
        before = [",", *_WORD.findall(kind), ":"]
        read = (self._encoder.vectors([[*before, *_WORD.findall(name), ","]]) for name in names)
        return np.mean([rows[len(before) : -1].mean(axis=0, dtype="f") for rows in read], axis=0)

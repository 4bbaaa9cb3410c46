"""The tokens of a batch of Docs, as arrays."""

import copy
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import IDX, ORTH, SENT_START
from spacy.tokens import Doc

from ..annotation import describe_document
from ..errors import InputError
from ..problems import TokenTable
from . import vectors, words
from .lexicon import look_up

# What an earlier component or the corpus must have set, by the name that templates use.
ANNOTATIONS = {"tag": "TAG", "pos": "POS", "dep": "DEP", "lemma": "LEMMA"}


class Tokens(TokenTable):
    """The table of some Docs, which it keeps in order to read their attributes."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        table = self._gather([ORTH, IDX, SENT_START])
        self._lexicon, word_ids = look_up(table[:, 0].copy(), self._spell)
        classes = self._lexicon.classes[word_ids]
        kept = self._kept = np.flatnonzero((classes != words.SPACE) & (classes != words.PARAGRAPH))
        self._word_ids = word_ids[kept]

        doc_starts = np.cumsum([0, *map(len, docs)])
        self.offsets = np.searchsorted(kept, doc_starts)
        self.indices = kept - np.repeat(doc_starts[:-1], np.diff(self.offsets))
        self.starts = table[:, 1].view(np.int64)[kept]
        self.ends = self.starts + self._lexicon.lengths[self._word_ids]

        def on_next_kept(positions: np.ndarray) -> np.ndarray:
            flags = np.zeros(len(kept) + 1, dtype=bool)
            flags[np.searchsorted(kept, positions)] = True
            return flags[:-1]

        breaks = np.flatnonzero((table[:, 2] == 1) | (classes == words.PARAGRAPH))
        self.opens_sentence = on_next_kept(np.append(breaks, doc_starts))
        self.opens_passage = self.opens_sentence.copy()
        # Quotes and brackets after a full stop stay with it.
        plain = np.flatnonzero(classes[kept] == words.WORD)
        stops = np.cumsum(classes[kept] == words.FULL_STOP)[plain]
        sentences = np.cumsum(self.opens_sentence)[plain]
        self.opens_passage[plain[1:][(np.diff(stops) > 0) & (np.diff(sentences) == 0)]] = True

    @cached_property
    def is_punctuation(self) -> np.ndarray:  # type: ignore[override]
        return self._lexicon.classes[self._word_ids] != words.WORD

    @cached_property
    def words(self) -> np.ndarray:  # type: ignore[override]
        return self.attributes(["lower"])[:, 0]

    @cached_property
    def parents(self) -> np.ndarray:
        """The row of each row's head in a dependency parse. A root is its own."""
        heads = self._kept + self._gather(["HEAD"])[self._kept, 0].view(np.int64)
        return np.minimum(np.searchsorted(self._kept, heads), len(self) - 1)

    def spellings(self) -> list[str]:
        """The text of each row."""
        return self._spell(self._gather([ORTH])[self._kept, 0].tolist())

    def fingerprints(self) -> list[bytes]:
        """One for each Doc. Those of two Docs over one text are equal if they are divided alike."""
        rows = 2 * self.ends + self.opens_sentence
        data, limits = rows.tobytes(), (self.offsets * rows.itemsize).tolist()
        return [data[first:last] for first, last in pairwise(limits)]

    def attributes(self, names: Sequence[str]) -> np.ndarray:
        """uint64 (n_rows, n_names): attributes of words, of their vectors, and `ANNOTATIONS`."""
        spelt = [k for k, name in enumerate(names) if words.word_attribute(name)]
        of_words = tuple(names[k] for k in spelt)
        work_out = partial(words.word_attributes, names=of_words)
        by_word = self._lexicon.attributes(self._word_ids, of_words, len(of_words), work_out)
        if len(spelt) == len(names):
            return by_word
        values = np.empty((len(self), len(names)), dtype=np.uint64)
        values[:, spelt] = by_word
        if annotated := [k for k, name in enumerate(names) if name in ANNOTATIONS]:
            table = self._gather([ANNOTATIONS[names[k]] for k in annotated])
            values[:, annotated] = table[self._kept]
        if len(self) and not vectors.ATTRIBUTES.keys().isdisjoint(names):
            for name, column in zip(vectors.ATTRIBUTES, self._vector_classes().T):
                if name in names:
                    values[:, names.index(name)] = column
        return values

    def cut(self, edges: Sequence[Iterable[int]]) -> "Tokens":
        """The same text, with each Doc's tokens also divided at these character offsets."""
        rows, cuts = [], []
        for doc, offsets in enumerate(edges):
            grid = self.grid(doc)
            for offset in sorted(set(offsets).difference(grid.starts, grid.ends)):
                for token in grid.touched(offset, offset):
                    rows.append(self.offsets[doc] + token)
                    cuts.append(offset)
        divided, before = copy.copy(self), np.array(rows, dtype=np.int64)
        divided.starts = np.insert(self.starts, before + 1, cuts)
        divided.ends = np.insert(self.ends, before, cuts)
        divided.opens_sentence = np.insert(self.opens_sentence, before + 1, False)
        divided.opens_passage = np.insert(self.opens_passage, before + 1, False)
        divided.indices = np.insert(self.indices, before, self.indices[before])
        divided._kept = np.insert(self._kept, before, self._kept[before])
        divided._word_ids = np.insert(self._word_ids, before, self._word_ids[before])
        divided.offsets = self.offsets + np.searchsorted(before, self.offsets)
        return divided

    def _vector_classes(self) -> np.ndarray:
        landmarks = vectors.landmarks_of(vocab := self.docs[0].vocab)
        work_out, width = partial(landmarks.classes, vocab), len(vectors.ATTRIBUTES)
        return self._lexicon.attributes(self._word_ids, landmarks, width, work_out)

    def _spell(self, orths: list[int]) -> list[str]:
        strings: Any = self.docs[0].vocab.strings
        try:
            return [strings[orth] for orth in orths]
        except KeyError:  # the Docs do not share a Vocab
            spelling = {token.orth: token.text for doc in self.docs for token in doc}
            return [spelling[orth] for orth in orths]

    def _gather(self, attributes: list) -> np.ndarray:
        tables = [doc.to_array(attributes) for doc in self.docs] or [np.empty(0, dtype=np.uint64)]
        return np.concatenate(tables).reshape(-1, len(attributes))


def is_attribute(name: str) -> bool:
    return name in ANNOTATIONS or name in vectors.ATTRIBUTES or bool(words.word_attribute(name))


def annotations_read(columns: Iterable[str]) -> list[str]:
    """The token attributes, such as TAG, that these columns need. `tree_` ones need a parse."""
    names = set()
    for column in columns:
        names.add(column.rpartition(".")[2])
        if column.startswith("tree_"):
            names.add("dep")
    return [attribute for name, attribute in ANNOTATIONS.items() if name in names]


def require_annotations(docs: Sequence[Doc], attributes: Iterable[str], remedy: str) -> None:
    for attribute in attributes:
        for doc in docs:
            if not doc.has_annotation(attribute) and doc.text.strip():
                raise InputError(
                    f"{describe_document(doc)} has no {attribute} on its tokens, and the features "
                    f"read it. {remedy}"
                )

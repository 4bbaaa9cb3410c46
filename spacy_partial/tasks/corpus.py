"""A stage's view of whole corpora, on their own tokens."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..annotation import Mark
from ..progress import progress
from ..structures import Structure
from .base import Encoded, Stage
from .features.tokens import Tokens

_TOKENS_AT_ONCE = 6_000  # their scores fit a processor's cache


def in_batches(docs: Sequence[Doc]) -> Iterator[slice]:
    """Divide Docs into batches of bounded size. A longer Doc is a batch of its own."""
    start = size = 0
    for end, doc in enumerate(docs):
        if size and size + len(doc) > _TOKENS_AT_ONCE:
            yield slice(start, end)
            start, size = end, 0
        size += len(doc)
    if docs:
        yield slice(start, len(docs))


class StageCorpus(NamedTuple):
    tokens: Tokens
    structure: Structure
    encoded: Encoded

    def decided(self) -> np.ndarray:
        """bool (n_variables,): whether the marks leave each variable one label."""
        return self.structure.possible(self.encoded.allowed).sum(axis=1) == 1

    def count_by_doc(self, flags: np.ndarray) -> np.ndarray:
        owners = np.repeat(self.encoded.owners, self.encoded.allowed.lengths)
        return np.bincount(owners[flags], minlength=len(self.tokens.docs))


def structure_for(stage: Stage, marks: Sequence[Sequence[Mark]]) -> Structure:
    return stage.structure(stage.labels(mark for own in marks for mark in own))


def encode_corpus(
    stage: Stage,
    docs: Sequence[Doc],
    marks: Sequence[Sequence[Mark]],
    structure: Structure | None = None,
) -> StageCorpus:
    tokens, structure = stage.tokens(docs), structure or structure_for(stage, marks)
    return StageCorpus(tokens, structure, stage.encode(tokens, marks, structure))


def encode_in_batches(
    stage: Stage, docs: Sequence[Doc], marks: Sequence[Sequence[Mark]]
) -> Iterator[StageCorpus]:
    structure = structure_for(stage, marks)
    batches = list(in_batches(docs))
    for batch in progress(batches, "Batches checked", len(batches)):
        yield encode_corpus(stage, docs[batch], marks[batch], structure)

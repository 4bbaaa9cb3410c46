"""A stage's view of whole corpora, on their own tokens."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc

from ..annotation import Mark
from ..problems import Problem
from ..progress import progress
from ..structures import Structure
from .base import Stage

_TOKENS_AT_ONCE = 12_000  # each batch has a cost of its own, and larger ones only take more memory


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


def encode_corpus(
    stage: Stage,
    docs: Sequence[Doc],
    marks: Sequence[Sequence[Mark]],
    structure: Structure | None = None,
) -> Problem:
    return stage.encode(stage.tokens(docs), marks, structure or stage.structure_for(marks))


def encode_in_batches(
    stage: Stage, docs: Sequence[Doc], marks: Sequence[Sequence[Mark]]
) -> Iterator[tuple[Sequence[Doc], Problem]]:
    """Each batch's Docs, and their problem."""
    structure = stage.structure_for(marks)
    batches = list(in_batches(docs))
    for batch in progress(batches, "Batches checked", len(batches)):
        yield docs[batch], encode_corpus(stage, docs[batch], marks[batch], structure)

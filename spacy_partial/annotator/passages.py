"""Passages: the pieces of text that the page shows, as rows of the store and as Docs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation import Annotation, Mark, set_origin
from ..annotation.origin import META, RAW_TOKENS
from ..features.graphemes import as_graphemes
from ..features.tokens import Tokens
from ..pipeline.examples.pieces import divide
from ..tasks import Task

_WHOLE, _A_PIECE = 80, 30  # a longer document is cut at the first sentence end after so many tokens
_LONGEST = 300  # tokens in a sentence, as in text with no full stops


class TaskMark(NamedTuple):
    """A mark, and the name of the task that it belongs to."""

    task: str
    mark: Mark


def of_task(marks: Iterable[TaskMark], task: str) -> list[Mark]:
    return [said.mark for said in marks if said.task == task]


class Passage(NamedTuple):
    """tokens: the offsets of each, whitespace included. sentences: the tokens that open one."""

    text: str
    tokens: list[list[int]]
    sentences: list[int]
    meta: dict[str, Any]

    @property
    def words(self) -> list[list[int]]:
        return [token for token in self.tokens if not self.text[token[0] : token[1]].isspace()]

    def split(self, offsets: Iterable[int]) -> "Passage":
        """With tokens that end at these offsets too."""
        cuts = sorted(set(offsets).difference(*self.tokens))
        if not cuts:
            return self
        pieces = (pairwise([a, *(cut for cut in cuts if a < cut < b), b]) for a, b in self.tokens)
        tokens = [list(piece) for of_token in pieces for piece in of_token]
        openers = {self.tokens[k][0] for k in self.sentences}
        sentences = [k for k, (start, _) in enumerate(tokens) if start in openers]
        return self._replace(tokens=tokens, sentences=sentences)

    def fitted(self, marks: Iterable[TaskMark]) -> "Passage":
        """With tokens divided where a mark has only part of one, as they are in training."""
        claims = (mark for _, mark in marks if mark.traits.claims)
        parts = (part for mark in claims for part in mark.options or (mark,))
        return self.split(at for part in parts for at in (*part[1:3], *(part.link or ())))

    def as_doc(self, vocab: Vocab, marks: Sequence[TaskMark] = ()) -> Doc:
        following = [start for start, _ in self.tokens[1:]] + [len(self.text)]
        openers = set(self.sentences)
        doc = Doc(
            vocab,
            words=[self.text[start:end] for start, end in self.tokens],
            spaces=[end < start for (_, end), start in zip(self.tokens, following)],
            sent_starts=[k in openers for k in range(len(following))] if openers else None,
        )
        doc.user_data[META] = {**self.meta, RAW_TOKENS: True}
        set_origin(doc, "A passage")
        for task in dict.fromkeys(said.task for said in marks):
            Annotation(doc, task).add(of_task(marks, task))
        return doc


def cut(docs: Iterable[Doc], tasks: Sequence[Task]) -> Iterator[tuple[Passage, list[TaskMark]]]:
    """Each passage with the marks that it came with. Its meta says where in the document it is."""
    for doc in docs:
        if len(doc) > _LONGEST:
            _break_long_sentences(doc)
        pieces = divide(doc, tasks, _A_PIECE) if len(doc) > _WHOLE else [doc]
        meta, offset = doc.user_data.get(META, {}), 0
        for piece in pieces:
            text, marks = piece.text, [TaskMark(t.name, m) for t in tasks for m in t.marks(piece)]
            piece = as_graphemes(piece) if tasks[0].retokenizes else piece
            table: Any = piece.to_array(["IDX", "LENGTH", "SENT_START"]).reshape(-1, 3).tolist()
            tokens = [[start, start + length] for start, length, _ in table]
            openers = [k for k, (_, _, opens) in enumerate(table) if opens == 1]
            piece_meta = {**meta, "offset": offset} if len(pieces) > 1 else meta
            if text.strip():
                yield Passage(text, tokens, openers if len(openers) > 1 else [], piece_meta), marks
            offset += len(text)


def _break_long_sentences(doc: Doc) -> None:
    """Add sentence starts: at a line end if one is near, or else after punctuation or a space."""
    tokens, table = Tokens([doc]), doc.to_array(["IDX", "SENT_START"])
    openers = np.searchsorted(table[:, 0].astype(int), tokens.starts[tokens.opens_passage])
    for start, end in pairwise([*openers.tolist(), len(doc)]):
        while end - start > _LONGEST:
            near = doc[start + _WHOLE : start + _LONGEST]
            last = max(near, key=lambda t: ("\n" in t.text, t.is_punct, bool(t.whitespace_)))
            start = last.i + 1
            table[start, 1] = 1
    if not doc.has_annotation("DEP"):
        doc.from_array(["SENT_START"], table[:, 1:].copy())  # type: ignore[arg-type]

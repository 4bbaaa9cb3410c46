"""Text as the characters that a reader sees, and Docs from any division of a text."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import regex
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from .tokens import Tokens

_GRAPHEME = regex.compile(r"\X")
_CONSONANT = "\N{DEVANAGARI LETTER KA}"

# The hashes of the characters met so far that are no space and join no other such, as most do.
# A text of these alone needs no pattern and no hashing.
_ORTHS: dict[str, int] = {}


def doc_from_pieces(vocab: Vocab, pieces: Iterable[str]) -> Doc:
    """A Doc whose text is the pieces joined. Whitespace is kept as spaCy's tokenizer keeps it."""
    words: list[str] = []
    spaces: list[bool] = []
    for piece in pieces:
        if not words or not piece.isspace():
            words.append(piece)
            spaces.append(False)
        elif words[-1].isspace():
            words[-1] += piece
        else:
            if piece[0] == " " and not spaces[-1]:
                spaces[-1], piece = True, piece[1:]
            if piece:
                words.append(piece)
                spaces.append(False)
    return Doc(vocab, words=words, spaces=spaces)


def doc_of_words(vocab: Vocab, text: str, starts: list[int], ends: list[int]) -> Doc:
    """The text in these words, and whatever whitespace lies between them."""
    words = [text[start:end] for start, end in zip(starts, ends)]
    if len("".join(words)) == len(text):
        return Doc(vocab, words=words, spaces=[False] * len(words))
    edges = sorted({0, len(text), *starts, *ends})
    return doc_from_pieces(vocab, [text[start:end] for start, end in pairwise(edges)])


def as_graphemes(doc: Doc) -> Doc:
    """The Doc itself if each token is one character, and otherwise its text divided so."""
    text = doc.text
    graphemes = _GRAPHEME.findall(text)
    return doc if len(doc) == len(text) == len(graphemes) else doc_from_pieces(doc.vocab, graphemes)


def _stands_alone(character: str) -> bool:
    """Whatever can join a neighbour joins itself or a consonant."""
    probe = f"{_CONSONANT}{character}{_CONSONANT}{character}{character}"
    return not character.isspace() and len(_GRAPHEME.findall(probe)) == len(probe)


def _code_points(words: list[str]) -> np.ndarray:
    """A column, with 0 for all but the characters that stand alone."""
    return np.array([[ord(w) if len(w) == 1 and _stands_alone(w) else 0] for w in words])


def join_tokens(doc: Doc) -> None:
    """Leave only the edges at whitespace and sentence starts. Splitting takes quadratic time."""
    edges = [
        token.i
        for before, token in pairwise(doc)
        if before.whitespace_ or before.is_space or token.is_space or token.is_sent_start
    ]
    with doc.retokenize() as retokenizer:
        for start, end in pairwise([0, *edges, len(doc)]):
            if end - start > 1:
                retokenizer.merge(doc[start:end])


class GraphemeTokenizer(DummyTokenizer):
    """What a segmenter starts from. It needs no dictionary, in any language."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        try:
            orths: list = list(map(_ORTHS.__getitem__, text))
            return Doc(self.vocab, words=orths, spaces=[False] * len(orths))
        except KeyError:  # from our table, or from a Vocab to which a character is new
            for character in filter(_stands_alone, set(text).difference(_ORTHS)):
                _ORTHS[character] = get_string_id(character)
            return doc_from_pieces(self.vocab, _GRAPHEME.findall(text))

    def __reduce__(self) -> Any:
        return GraphemeTokenizer, (self.vocab,)


class Graphemes(Tokens):
    """A row for each grapheme. Whitespace always ends a word, so it also ends a unit."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        super().__init__(docs)
        if others := set(self.owners(np.flatnonzero(self._code_points() == 0)).tolist()):
            super().__init__([as_graphemes(d) if k in others else d for k, d in enumerate(docs)])
            self.docs = docs
        self.opens_sentence[1:] |= self.starts[1:] != self.ends[:-1]

    def texts(self) -> list[str]:
        """Each Doc's text. `doc.text` is slow when each character is a token."""
        joined = self._code_points().astype("<u4").tobytes().decode("utf-32-le")
        texts = [joined[first:last] for first, last in pairwise(self.offsets.tolist())]
        return [text if _is_all(text, doc) else doc.text for text, doc in zip(texts, self.docs)]

    def _code_points(self) -> np.ndarray:
        return self._lexicon.attributes(self._word_ids, _code_points, 1, _code_points)[:, 0]


def _is_all(characters: str, doc: Doc) -> bool:
    """Whether the Doc has nothing but these, as `_code_points` gave them."""
    if not characters or "\0" in characters:
        return False
    last = doc[-1]
    return last.idx + len(last) + len(last.whitespace_) == len(characters)

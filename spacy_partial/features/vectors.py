"""Word classes from static vectors: which of some frequent words each word is most like.

Saved models depend on how the landmarks are drawn.
"""

from typing import Any
from weakref import ref

import numpy as np
from spacy.vocab import Vocab
from thinc.api import to_numpy

from ..errors import InputError

# Each attribute has landmarks of its own, and this many.
ATTRIBUTES = {f"vector{k}": n for k, n in enumerate([32, 64, 128, 128, 256, 256, 512, 1024], 1)}
_FREQUENT_ROWS = 5_000  # tables put frequent words first
_WORDS_AT_ONCE = 2_000


class Landmarks:
    """Those of one table of vectors, which it does not keep alive."""

    def __init__(self, vectors: Any) -> None:
        self._table, self._n_keys = ref(vectors.data), vectors.n_keys
        frequent = to_numpy(vectors.data[:_FREQUENT_ROWS]).astype(np.float32)
        self._centre = frequent.mean(axis=0)
        frequent -= self._centre
        frequent /= np.linalg.norm(frequent, axis=1, keepdims=True) + 1e-9
        rng = np.random.RandomState(0)  # NumPy promises never to change this one's draws
        self._directions = [
            frequent[rng.permutation(len(frequent))[:count]] for count in ATTRIBUTES.values()
        ]

    def are_of(self, vectors: Any) -> bool:
        return self._table() is vectors.data and self._n_keys == vectors.n_keys

    def classes(self, vocab: Vocab, words: list[str]) -> np.ndarray:
        """uint64 (n_words, n_attributes). A word with no vector, even in lower case, gets 0."""
        classes = np.zeros((len(words), len(ATTRIBUTES)), dtype=np.uint64)
        forms = [word if vocab.has_vector(word) else word.lower() for word in words]
        known = [k for k, form in enumerate(forms) if vocab.has_vector(form)]
        for start in range(0, len(known), _WORDS_AT_ONCE):
            rows = known[start : start + _WORDS_AT_ONCE]
            centred = np.array([to_numpy(vocab.get_vector(forms[k])) for k in rows]) - self._centre
            for column, directions in enumerate(self._directions):
                classes[rows, column] = (centred @ directions.T).argmax(axis=1) + 1
        return classes


_recent: list[Landmarks] = []


def landmarks_of(vocab: Vocab) -> Landmarks:
    vectors: Any = vocab.vectors
    if not getattr(getattr(vectors, "data", None), "size", 0):
        raise InputError(
            "The features read word vectors, and this pipeline has none. Train with "
            "--paths.vectors en_core_web_md, or any pipeline that has some, or use "
            'templates = ["words"].'
        )
    for landmarks in _recent:
        if landmarks.are_of(vectors):
            return landmarks
    _recent[:] = [landmarks := Landmarks(vectors), *_recent[:3]]
    return landmarks

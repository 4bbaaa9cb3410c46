"""One pass of an encoder over a batch of Docs, which all the stages of a component share."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model

from ..errors import InputError
from ..features.tokens import Tokens
from ..problems import Problem, Vectors


class Embedding:
    """The Docs' vectors end to end, and in training the gradient that they gather."""

    def __init__(self, encoder: Model, docs: Sequence[Doc], is_train: bool) -> None:
        by_doc, self._backprop = encoder(list(docs), is_train)
        ops = self._ops = encoder.ops
        self._shapes = [vectors.shape for vectors in by_doc]
        self._limits = np.cumsum([0, *map(len, docs)])
        filled = [ops.asarray(vectors) for doc, vectors in zip(docs, by_doc) if len(doc)]
        self._table: Any = ops.xp.concatenate(filled) if filled else ops.alloc2f(0, 0)
        self._gradient: Any = ops.xp.zeros_like(self._table) if is_train else None
        if len(self._table) != self._limits[-1] or (filled and not self._table.any()):
            raise InputError(
                "The encoder has not run on these documents. Keep the tok2vec or transformer "
                "component enabled, before those that listen to it; if it is frozen in training, "
                "list it in annotating_components."
            )

    def attach(
        self, problem: Problem, numbers: Sequence[int] | np.ndarray | None = None
    ) -> Problem:
        """The problem with its vectors. `numbers`: where its Docs are among the embedded ones."""
        docs = problem.owners if numbers is None else np.asarray(numbers)[problem.owners]
        rows = self._limits[docs, None] + problem.tokens.indices[problem.anchors]
        vectors = Vectors(self._table, rows, self._gradient)
        return replace(problem, inputs=problem.inputs._replace(vectors=vectors, docs=None))

    def backprop(self) -> None:
        """Call it once, even with nothing learned: a shared encoder waits for every component."""
        self._backprop(
            [
                self._gradient[start:end] if start < end else self._ops.alloc(shape)
                for (start, end), shape in zip(pairwise(self._limits.tolist()), self._shapes)
            ]
        )


class FixedEmbedding(Embedding):
    """A vector for each row of `tokens`, from an encoder that learns nothing."""

    def __init__(self, vectors: np.ndarray, tokens: Tokens) -> None:
        self._table, self._gradient = vectors, None
        self._limits = np.cumsum([0, *map(len, tokens.docs)])
        if len(vectors) < self._limits[-1]:  # whitespace has no vector, and is never read
            self._table = np.zeros((self._limits[-1], vectors.shape[1]), vectors.dtype)
            first_rows = np.repeat(self._limits[:-1], np.diff(tokens.offsets))
            self._table[first_rows + tokens.indices] = vectors

    def backprop(self) -> None:
        pass

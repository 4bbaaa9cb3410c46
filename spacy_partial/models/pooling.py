"""Scoring candidate spans by their tokens, whose features are read once for all the spans.

A span with a label scores what its tokens would with the tags B, I and L of that label, or U, in
place of O.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..problems import Inputs, Problem
from ..structures import Allowed, Scores, Structure
from ..structures.sequence.span_tags import span_tags
from .head import SparseHead

_PLACES = "BILU"  # the kernels rely on this order


def token_stage(stage: str) -> str:
    """The name of the part of a model that scores a stage's tokens."""
    return f"{stage} tokens"


def token_tags(structure: Structure) -> Structure:
    return span_tags(structure.classes)


def token_problem(spans: Problem) -> Problem:
    """The tokens under the spans. Each is a span too, and comes before the others at its start."""
    alone = np.flatnonzero(spans.anchors[:, 0] == spans.anchors[:, 1])
    rows, of_tokens, vectors = (
        spans.anchors[alone, :1],
        spans.inputs.of_tokens,
        spans.inputs.vectors,
    )
    assert of_tokens
    vectors = vectors and vectors._replace(rows=vectors.rows[alone, :1])
    inputs = Inputs(of_tokens.columns[rows[:, 0]], of_tokens.opens_context[rows[:, 0]], vectors)
    unknown = Allowed(np.array([len(rows)]), np.ones((len(rows), 0), dtype=bool))
    return Problem(token_stage(spans.stage), spans.structure, spans.tokens, rows, unknown, inputs)


def add_pooled(
    scores: Scores, tags: Scores, spans: Problem, heads: dict[str, SparseHead]
) -> Callable[[Scores], Scores]:
    """Add the scores of the tokens' `tags` to those of the spans. Returns the backward pass."""
    from .sparse_kernels import pool_tokens, unpool_tokens

    parts = tuple(map(tuple, heads[spans.stage].parts.values()))
    to_places = _to_places(heads[token_stage(spans.stage)].labels, parts)
    extents = spans.anchors[:, 1] - spans.anchors[:, 0]
    shape = len(tags.labels), len(_PLACES), len(parts)
    pool_tokens((tags.labels @ to_places).reshape(shape), extents, scores.labels)

    def backprop(d_scores: Scores) -> Scores:
        d_places = np.zeros(shape)
        unpool_tokens(np.ascontiguousarray(d_scores.labels), extents, d_places)
        return Scores(d_places.reshape(shape[0], -1) @ to_places.T)

    return backprop


@lru_cache(maxsize=32)
def _to_places(tags: tuple[str, ...], columns: tuple[tuple[str, ...], ...]) -> np.ndarray:
    """(n_tags, 4 * n_columns): what each tag adds to a token at each place in each kind of span."""
    matrix = np.zeros((len(tags), len(_PLACES), len(columns)))
    for column, labels in enumerate(columns[1:], start=1):
        for place, prefix in enumerate(_PLACES):
            matrix[[tags.index(f"{prefix}-{label}") for label in labels], place, column] = 1.0
            matrix[0, place, column] = -len(labels)
    return matrix.reshape(len(tags), -1)

"""What a model reads about a pair of entities. The first is the one that begins first."""

from typing import Any, NamedTuple

import numpy as np

from . import presets, syntax
from .columns import FeatureSet, banded, between, count_between, nearby
from .strings import Strings
from .tokens import Tokens

_FACTS = (
    *("first_type", "second_type", "entities_between", "rivals_between"),
    *("type_before", "type_after_first", "type_before_second", "type_after", "fellows"),
)
_BAG = 6  # tokens at each side of the gap


def pair_facts(
    tokens: Tokens, ends: np.ndarray, types: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """`Problem.facts`, from each entity's first and last token and the hash of its type."""
    first, second = pairs.T
    sentences = tokens.passages[ends[:, 0]]
    order = np.lexsort((np.arange(len(types)), types, sentences))
    follows = (np.diff(sentences[order]) == 0) & (types[order][1:] == types[order][:-1])
    # For each entity, the nearest one of its type in its sentence, each way
    earlier, later = np.full(len(types), -1), np.full(len(types), len(types))
    earlier[order[1:][follows]], later[order[:-1][follows]] = (
        order[:-1][follows],
        order[1:][follows],
    )

    def type_beside(entities: np.ndarray, step: int) -> np.ndarray:
        others = np.clip(entities + step, 0, len(types) - 1)
        return types[others] * ((others != entities) & (sentences[others] == sentences[entities]))

    facts = (
        *(types[first], types[second], np.minimum(second - first - 1, 4)),
        (later[first] < second) + 2 * (earlier[second] > first),
        *(type_beside(entities, step) for entities in (first, second) for step in (-1, 1)),
        (earlier[first] >= 0) + 2 * (later[second] < len(types)),
    )
    return np.column_stack([fact.astype(np.uint64) for fact in facts])


class _Pairs(NamedTuple):
    tokens: Tokens
    facts: Any
    first_start: np.ndarray
    first: np.ndarray  # its last token, which in many languages is its head
    second_start: np.ndarray
    second: np.ndarray

    def in_gap(self, rows: np.ndarray) -> np.ndarray:
        return between(rows, self.first, self.second_start)

    def spelt(self, attribute: str, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        strings = Strings(self.tokens.attributes([attribute])[:, 0])
        return strings.of(np.minimum(firsts, len(self.tokens) - 1), lasts) * (firsts <= lasts)

    def gap(self, attribute: str) -> np.ndarray:
        return self.spelt(attribute, self.first + 1, self.second_start - 1)


PAIR_FEATURES = FeatureSet(
    presets.ENTITY_PAIRS,
    variables=lambda tokens, problem: _Pairs(tokens, problem.facts, *problem.anchors.T),
    opens_context=lambda problem: np.ones(len(problem), dtype=bool),
    n_anchors=4,
    positions={
        **{name: lambda v, k=k: v[k] for k, name in enumerate(_Pairs._fields) if k > 1},
        **{f"lead{k}": lambda v, k=k: nearby(v.tokens, v.first_start, -k) for k in (1, 2, 3)},
        **{f"trail{k}": lambda v, k=k: nearby(v.tokens, v.second, k) for k in (1, 2, 3)},
        "before": lambda v: nearby(v.tokens, v.first_start, -1),
        "after": lambda v: nearby(v.tokens, v.second, 1),
        "after_first": lambda v: v.in_gap(v.first + 1),
        "next_after_first": lambda v: v.in_gap(v.first + 2),
        "before_second": lambda v: v.in_gap(v.second_start - 1),
        "next_before_second": lambda v: v.in_gap(v.second_start - 2),
        **{f"gap{k}": lambda v, k=k: v.in_gap(v.first + k) for k in range(1, _BAG + 1)},
        **{
            f"gap{_BAG + k}": lambda v, k=k: between(
                v.second_start - k, v.first + _BAG, v.second_start
            )
            for k in range(1, _BAG + 1)
        },
        "tree_first_parent": lambda v: v.tokens.parents[v.first],
        "tree_second_parent": lambda v: v.tokens.parents[v.second],
    },
    measures={
        **{name: lambda v, k=k: v.facts[:, k] for k, name in enumerate(_FACTS)},
        "distance": lambda v: banded(v.second_start - v.first),
        "sentences_apart": lambda v: count_between(
            v.tokens.opens_passage, v.first, v.second_start + 1, 2
        ),
        "punctuation_between": lambda v: count_between(
            v.tokens.is_punctuation, v.first, v.second_start, 3
        ),
        "first_text": lambda v: v.spelt("lower", v.first_start, v.first),
        "second_text": lambda v: v.spelt("lower", v.second_start, v.second),
        "gap_text": lambda v: v.gap("lower"),
        "gap_casings": lambda v: v.gap("casing"),
        "tree_path": lambda v: syntax.tree_path(v.tokens, v.first, v.second),
    },
)

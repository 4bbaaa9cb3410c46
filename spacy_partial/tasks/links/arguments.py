"""The stage that finds each predicate's argument spans: a sequence over its sentence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np

from ...annotation import Mark
from ...structures import Allowed, Decoding, Structure
from ..base import Encoded, Inputs, MarksByDoc
from ..clauses import Clause, Skipped, constrain
from ..features import presets, syntax
from ..features.columns import Columns, banded, count_between, nearby
from ..features.tokens import Grid, Tokens
from ..spans.clauses import SpanClauses
from ..spans.stage import REACH, SpanStage
from ..spans.tags import SpanTags
from .anchors import anchors_of, widened

MAX_DISTANCE = 100  # tokens searched on each side of a predicate, so that time stays linear


def marks_by_predicate(marks: Sequence[Mark], grid: Grid) -> dict[range, list[Mark]]:
    """The tokens of each predicate, in order, with the marks about its arguments."""
    linked: dict[range, list[Mark]] = defaultdict(list)
    for mark in marks:
        if mark.link:
            linked[grid.touched(*mark.link)].append(mark)
    predicates = {grid.touched(mark.start, mark.end) for mark in anchors_of(marks, "predicate")}
    return {p: linked[p] for p in sorted(filter(None, predicates), key=lambda p: (p.start, p.stop))}


class _Variables(NamedTuple):
    tokens: Tokens
    token: np.ndarray
    first: np.ndarray
    last: np.ndarray

    def distance(self) -> np.ndarray:
        return self.token - np.clip(self.token, self.first, self.last)

    def branch(self) -> np.ndarray:
        return syntax.branch_towards(self.tokens, self.token, self.first)

    def is_predicate(self) -> np.ndarray:
        return np.isin(np.arange(len(self.tokens)), self.first)


class ArgumentStage(SpanStage):
    """Its variables are anchored on a token, and on the predicate's first and last tokens."""

    columns = Columns(
        places={
            "": lambda v: v.token,
            "predicate": lambda v: v.first,
            "before_predicate": lambda v: nearby(v.tokens, v.first, -1),
            "after_predicate": lambda v: nearby(v.tokens, v.last, 1),
            "tree_branch": _Variables.branch,
        },
        measures={
            "side": lambda v: np.sign(v.distance()),
            "distance": lambda v: banded(v.distance()),
            "is_predicate": lambda v: v.is_predicate()[v.token],
            "predicates_between": lambda v: count_between(v.is_predicate(), v.token, v.first, 2),
            "punctuation_between": lambda v: count_between(
                v.tokens.is_punctuation, v.token, v.first, 2
            ),
            "tree_path": lambda v: syntax.tree_path(v.tokens, v.branch(), v.first),
            "tree_edge": lambda v: np.diff(v.branch(), prepend=-1) != 0,
        },
    )

    def __init__(self) -> None:
        super().__init__("argument", "arguments", "ARGUMENT", presets.ARGUMENTS)
        self.variables = "tokens around predicates"

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return set()

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        tags = cast(SpanTags, structure)
        clauses: list[Clause] = []
        skipped: list[Skipped] = []
        anchors, owners, lengths = [np.empty((0, 3), dtype=np.int64)], [], []
        n_variables = 0
        for doc, own in enumerate(marks):
            grid, offset = tokens.grid(doc), tokens.offsets[doc]
            for predicate, linked in marks_by_predicate(own, grid).items():
                spans = [m._replace(kind="span", labels=()) for m in linked if m.kind == "role"]
                regions = [m for m in linked if m.kind != "role" and not m.labels]
                window = _window(tokens.passages[tokens.rows(doc)], predicate, spans, grid)
                part = Grid(grid.starts[window], grid.ends[window])
                said = SpanClauses(tags, part, widened(spans, part) + regions, doc, n_variables)
                clauses += said.clauses
                skipped += said.skipped
                rows = np.arange(window.start, window.stop)
                anchors.append(
                    offset + np.stack(np.broadcast_arrays(rows, predicate[0], predicate[-1]), 1)
                )
                owners.append(doc)
                lengths.append(len(rows))
                n_variables += len(rows)
        free = Allowed(np.array(lengths), np.ones((n_variables, len(tags.labels)), dtype=bool))
        allowed, overridden = constrain(tags, free, clauses, tokens.docs, REACH)
        return Encoded(
            np.concatenate(anchors), np.array(owners, dtype=np.int64), allowed, skipped + overridden
        )

    def inputs(self, tokens: Tokens, encoded: Encoded, columns: Sequence[str]) -> Inputs:
        variables = _Variables(tokens, *encoded.anchors.T)
        values = self.columns.gather(columns, tokens, variables, len(encoded.anchors))
        return Inputs(self.name, values, encoded.opens_unit())

    def found(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, decoding: Decoding
    ) -> list[list[Mark]]:
        firsts, _ = cast(SpanTags, structure).spans(decoding.labels)
        _, first, last = encoded.anchors[firsts].T
        links = zip(tokens.starts[first].tolist(), tokens.ends[last].tolist())
        return [
            [span._replace(kind="role", labels=(), link=next(links)) for span in own]
            for own in super().found(tokens, encoded, structure, decoding)
        ]


def _window(passages: np.ndarray, predicate: range, spans: Sequence[Mark], grid: Grid) -> slice:
    """The predicate's sentence, and further if a marked argument lies further."""
    marked = [predicate, *filter(None, (grid.touched(span.start, span.end) for span in spans))]
    first, last = min(own[0] for own in marked), max(own[-1] for own in marked)
    start = max(passages.searchsorted(passages[first]), min(first, predicate[0] - MAX_DISTANCE))
    stop = passages.searchsorted(passages[last], side="right")
    return slice(int(start), int(min(stop, max(last, predicate[-1] + MAX_DISTANCE) + 1)))

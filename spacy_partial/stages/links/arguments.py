"""The stage that finds each predicate's argument spans: a sequence over its sentence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from ...annotation import Mark
from ...annotation.kinds import COMPLETE, OUTSIDE, REJECT, ROLE
from ...annotation.questions import SpanQuestion
from ...features import presets, syntax
from ...features.columns import FeatureSet, banded, count_between, nearby
from ...features.tokens import Tokens
from ...problems import Grid, Problem, Skipped
from ...structures import Allowed, Decoding, SpanTags, Structure
from ..base import MarksByDoc
from ..constraints import Constraint, constrain
from ..spans.constraints import SpanConstraints
from ..spans.stage import REACH, SpanStage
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


def _if_linked(labels: Sequence[str], is_linked: bool) -> bool:
    return is_linked


class ArgumentStage(SpanStage):
    """Its variables are anchored on a token, and on the predicate's first and last tokens."""

    variables = "tokens around predicates"
    mark, layout = ROLE, "arguments"
    mark_kinds = (
        ROLE,
        # Only a rejection that is said for a predicate can name roles.
        replace(REJECT, link="predicate", takes_labels=_if_linked),
        *(replace(kind.without_labels(), link="predicate") for kind in (OUTSIDE, COMPLETE)),
    )
    question = SpanQuestion(
        "argument",
        ROLE,
        "Is {here} an argument of {there}?",
        "Is {here} the {label} of {there}?",
        proposes_label=False,
    )
    other_questions = ()
    features = FeatureSet(
        presets.ARGUMENTS,
        variables=lambda tokens, problem: _Variables(tokens, *problem.anchors.T),
        opens_context=Problem.opens_unit,
        n_anchors=3,
        positions={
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
        self.name, self.findings, self.default_labels = "argument", "arguments", ("ARGUMENT",)

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return set()

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        tags = cast(SpanTags, structure)
        constraints: list[Constraint] = []
        skipped: list[Skipped] = []
        anchors, lengths = [np.empty((0, 3), dtype=np.int64)], []
        n_variables = 0
        for doc, doc_marks in enumerate(marks):
            grid, offset = tokens.grid(doc), tokens.offsets[doc]
            for predicate, linked in marks_by_predicate(doc_marks, grid).items():
                spans = [m._replace(kind="span", labels=()) for m in linked if m.kind == "role"]
                regions = [m for m in linked if m.kind != "role" and not m.labels]
                window = _window(tokens.passages[tokens.rows(doc)], predicate, spans, grid)
                part = Grid(grid.starts[window], grid.ends[window])
                said = SpanConstraints(tags, part, widened(spans, part) + regions, doc, n_variables)
                constraints += said.constraints
                skipped += said.skipped
                rows = np.arange(window.start, window.stop)
                anchors.append(
                    offset + np.stack(np.broadcast_arrays(rows, predicate[0], predicate[-1]), 1)
                )
                lengths.append(len(rows))
                n_variables += len(rows)
        free = Allowed(np.array(lengths), np.ones((n_variables, len(tags.labels)), dtype=bool))
        allowed, overridden = constrain(tags, free, constraints, tokens.docs, REACH)
        rows = np.concatenate(anchors)
        return Problem(self.name, tags, tokens, rows, allowed, skipped=skipped + overridden)

    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> list[list[Mark]]:
        firsts, _ = cast(SpanTags, problem.structure).spans(decoding.labels)
        _, first, last = problem.anchors[firsts].T
        links = zip(tokens.starts[first].tolist(), tokens.ends[last].tolist())
        return [
            [argument._replace(link=next(links)) for argument in found]
            for found in super().decode(tokens, problem, decoding)
        ]


def _window(passages: np.ndarray, predicate: range, spans: Sequence[Mark], grid: Grid) -> slice:
    """The predicate's sentence, and further if a marked argument lies further."""
    marked = [predicate, *filter(None, (grid.touched(span.start, span.end) for span in spans))]
    first, last = min(span[0] for span in marked), max(span[-1] for span in marked)
    start = max(passages.searchsorted(passages[first]), min(first, predicate[0] - MAX_DISTANCE))
    stop = passages.searchsorted(passages[last], side="right")
    return slice(int(start), int(min(stop, max(last, predicate[-1] + MAX_DISTANCE) + 1)))

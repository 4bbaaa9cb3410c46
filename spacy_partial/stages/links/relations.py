"""The stage that orders pairs of events. A pair is one variable, read in the order of the text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.kinds import RELATION
from ...annotation.marks import by_precedence
from ...annotation.questions import REVERSED, QuestionKind
from ...errors import InputError, listing, quote
from ...features import presets, syntax
from ...features.columns import FeatureSet, banded, between, count_between, nearby
from ...features.tokens import Tokens
from ...problems import Grid, Problem, Skipped
from ...structures import TABLES, Allowed, CompositionTable, Decoding, Order, Structure
from ..base import MarksByDoc
from ..constraints import MISALIGNED, Constraint, constrain
from ..counts import Counts, label_scorer, label_sets
from .anchors import anchors_of
from .scoring import LinkPairing, denied_anchors
from .stage import Link, LinkStage, link_of, placeable

MAX_PARTNERS = 15  # later events that an event is paired with, so that pairs grow linearly
UNPROVEN = "unproven"  # the kind of a finding which says that the solver ran out of time

NOT_VAGUE = "call a pair vague although other relations order it, and are overruled by those"


@lru_cache(maxsize=32)
def _order(table: CompositionTable, time_limit: float) -> Order:
    return Order(table, time_limit)


@lru_cache(maxsize=32)
def _free_table(labels: tuple[str, ...]) -> CompositionTable:
    """For labels whose table only a config knows. Nothing follows from anything."""
    inverse = {label: label + REVERSED for label in labels if not label.endswith(REVERSED)}
    return CompositionTable.from_dict({"inverse": inverse, "compose": {}})


class _Variables(NamedTuple):
    tokens: Tokens
    source: np.ndarray
    source_last: np.ndarray
    target: np.ndarray
    target_last: np.ndarray

    def is_event(self) -> np.ndarray:
        return np.isin(np.arange(len(self.tokens)), [self.source, self.target])

    def opener(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.tokens.passages, self.tokens.passages[rows])


def _around(event: str) -> dict[str, Any]:
    def away(offset: int) -> Any:
        end = event if offset < 0 else f"{event}_last"
        return lambda v: nearby(v.tokens, getattr(v, end), offset)

    return {
        event: lambda v: getattr(v, event),
        f"{event}_opener": lambda v: v.opener(getattr(v, event)),
        f"tree_{event}_parent": lambda v: v.tokens.parents[getattr(v, event)],
        f"before_{event}": away(-1),
        f"after_{event}": away(1),
        **{f"{event}_lead{k}": away(-k) for k in range(1, 6)},
        **{f"{event}_trail{k}": away(k) for k in range(1, 6)},
    }


class RelationStage(LinkStage):
    """`table`: a name in `TABLES`, a table as a dict, "auto" for the first in `TABLES` that has
    the labels, or None for the same with any other labels let through unchecked.
    """

    name, variables, findings = "temporal", "event pairs", "relations"
    mark, mark_kinds, layout = RELATION, (RELATION,), "pairs"
    question = QuestionKind(
        "relation", RELATION, "How does {here} relate to {there}?", "Is {here} {label} {there}?"
    )
    features = FeatureSet(
        presets.RELATIONS,
        variables=lambda tokens, problem: _Variables(tokens, *problem.anchors.T),
        opens_context=lambda problem: np.ones(len(problem), dtype=bool),
        n_anchors=4,
        positions={
            **_around("source"),
            **_around("target"),
            **{
                f"gap{k}": lambda v, k=k: between(v.target - k, v.source_last, v.target)
                for k in range(1, 9)
            },
        },
        measures={
            "distance": lambda v: banded(v.target - v.source_last),
            "sentences_apart": lambda v: count_between(
                v.tokens.opens_passage, v.source, v.target + 1, 2
            ),
            "events_between": lambda v: count_between(v.is_event(), v.source, v.target, 3),
            "punctuation_between": lambda v: count_between(
                v.tokens.is_punctuation, v.source, v.target, 3
            ),
            "tree_path": lambda v: syntax.tree_path(v.tokens, v.source, v.target),
        },
    )

    def __init__(self, table: str | Mapping[str, Any] | None, time_limit: float) -> None:
        if isinstance(table, str) and table != "auto" and table not in TABLES:
            raise InputError(
                f"Unknown table {quote(table)}. Choose from auto, {', '.join(TABLES)}, or give "
                "your own: see docs/reference/components/temporal.md."
            )
        if not time_limit > 0:
            raise InputError(f"time_limit is {time_limit}. Give a positive number of seconds.")
        self.time_limit, self._any_labels = time_limit, table is None
        self.tables = list(TABLES.values())
        if isinstance(table, Mapping):
            self.tables = [CompositionTable.from_dict(table)]
        elif table in TABLES:
            self.tables = [TABLES[table]]

    def structure(self, labels: Iterable[str]) -> Order:
        labels = sorted(labels)
        for table in self.tables:
            if set(labels) <= set(table.labels):
                return _order(table, self.time_limit)
        if self._any_labels:
            return _order(_free_table(tuple(labels)), self.time_limit)
        known = " or ".join(f"[{listing(table.labels)}]" for table in self.tables)
        raise InputError(
            f"The relations have the labels {listing(labels)}, but a table has only {known}. "
            "Correct them, or give your own table with `spacy partial config --table`."
        )

    def scorer(self, gold: Problem) -> Callable[[np.ndarray], Counts]:
        """Vague counts as no relation found."""
        order = cast(Order, gold.structure)
        return label_scorer(gold.evidence, order.index.get(order.table.vague or ""))

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """The marked pairs. Where there are none, the neighbours among a model's events."""
        unpaired = [
            any(m.kind == "event" and m.source == "model" for m in doc_marks)
            and not any(m.link for m in doc_marks)
            for doc_marks in marks
        ]
        return self._encode(tokens, marks, cast(Order, structure), unpaired)

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """Neighbours that nobody was asked about may be implied too."""
        problem = self._encode(tokens, marks, cast(Order, structure), [True] * len(marks))
        return problem.given(structure.propagate(problem.evidence))

    def _encode(
        self, tokens: Tokens, marks: MarksByDoc, order: Order, add_neighbours: Sequence[bool]
    ) -> Problem:
        constraints, skipped, lengths = [], [], []
        anchors, pairs = [np.empty((0, 4), dtype=np.int64)], [np.empty((0, 2), dtype=np.int64)]
        n_variables = 0
        for doc, doc_marks in enumerate(marks):
            grid = tokens.grid(doc)
            doc_marks, lost = placeable(doc_marks, grid)
            said = [(mark, oriented(mark, grid, order.table)) for mark in doc_marks if mark.link]
            lost += [mark for mark, pair in said if not pair]
            skipped += [Skipped(doc, mark, MISALIGNED) for mark in lost]
            links = {pair[0] for _, pair in said if pair}
            if add_neighbours[doc]:
                links.update(neighbours(doc_marks, grid, tokens.passages[tokens.rows(doc)]))
            if not links:
                continue
            variables = {link: n_variables + k for k, link in enumerate(sorted(links))}
            for mark, pair in said:
                if pair and pair[1]:
                    labels = frozenset(order.index[label] for label in pair[1])
                    constraints.append(Constraint(doc, mark, variables[pair[0]], (labels,)))
            rows = np.array(list(variables))
            anchors.append(rows + tokens.offsets[doc])
            pairs.append(
                np.unique(rows.reshape(-1, 2), axis=0, return_inverse=True)[1].reshape(-1, 2)
            )
            lengths.append(len(rows))
            n_variables += len(rows)
        mask = np.ones((n_variables, len(order.labels)), dtype=bool)
        free = Allowed(np.array(lengths), mask, pairs=np.concatenate(pairs))

        def vague_ones(clash: list[Constraint]) -> dict[Constraint, str]:
            return {c: NOT_VAGUE for c in clash if c.mark.labels == (order.table.vague,)}

        allowed, overridden = constrain(order, free, constraints, tokens.docs, excuse=vague_ones)
        rows = np.concatenate(anchors)
        return Problem(self.name, order, tokens, rows, allowed, skipped=skipped + overridden)

    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> list[list[Mark]]:
        found = super().decode(tokens, problem, decoding)
        for unit in decoding.unproven:
            found[problem.owners[problem.evidence.starts[unit]]].append(Mark(UNPROVEN, 0, 0))
        return found

    def pairings(
        self, docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Sequence[str]
    ) -> Iterator[LinkPairing]:
        """A pair that the gold does not list is wrong only if one of its ends is no event."""
        table = self.structure(self.labels(chain.from_iterable(gold)).union(labels)).table
        tokens = Tokens(docs)
        for doc, (doc_marks, found) in enumerate(zip(gold, predicted)):
            grid, ranked = tokens.grid(doc), by_precedence(doc_marks)
            said = label_sets(filter(None, (oriented(mark, grid, table) for mark in ranked)))
            pairs = {p[0]: p[1][0] for mark in found if (p := oriented(mark, grid, table))}
            no_event = denied_anchors(doc_marks, grid, "event")
            impossible = [link for link in pairs if no_event(*link[:2]) or no_event(*link[2:])]
            yield LinkPairing(grid, said, pairs, table.vague, impossible)


def oriented(mark: Mark, grid: Grid, table: CompositionTable) -> tuple[Link, list[str]] | None:
    """A relation from its earlier event to its later one. None unless it is on two tokens."""
    link = link_of(mark, grid)
    if not link or link == link.reversed():
        return None
    if link < link.reversed():
        return link, list(mark.labels)
    return link.reversed(), [table.inverse[label] for label in mark.labels]


def neighbours(marks: Sequence[Mark], grid: Grid, passages: np.ndarray) -> list[Link]:
    """The pairs of events in the same or the next sentence."""
    touched = (grid.touched(event.start, event.end) for event in anchors_of(marks, "event"))
    events = sorted({(tokens[0], tokens[-1]) for tokens in touched if tokens})
    return [
        Link(*event, *later)
        for k, event in enumerate(events, start=1)
        for later in events[k : k + MAX_PARTNERS]
        if passages[later[0]] - passages[event[0]] <= 1
    ]

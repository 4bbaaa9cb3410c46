"""The stage that orders pairs of events. A pair is one variable, read in the order of the text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.marks import by_precedence
from ...annotation.questions import REVERSED, as_written
from ...errors import InputError, listing, quote
from ...structures import TABLES, Allowed, CompositionTable, Decoding, Order, Structure
from ..base import Encoded, Inputs, MarksByDoc
from ..clauses import MISALIGNED, Clause, Skipped, constrain
from ..features import presets, syntax
from ..features.columns import Columns, banded, between, count_between, nearby
from ..features.tokens import Grid, Tokens
from .anchors import anchors_of
from .places import Link, place, placeable
from .scoring import LinkTrial, denied_anchors, label_sets
from .stage import LinkStage

MAX_PARTNERS = 15  # later events that an event is paired with, so that pairs grow linearly
UNPROVEN = "unproven"  # the kind of a finding which says that the solver ran out of time

NOT_VAGUE = "call a pair vague although other relations order it, and give way to those"


@lru_cache(maxsize=32)
def _order(table: CompositionTable, time_limit: float) -> Order:
    return Order(table, time_limit)


@lru_cache(maxsize=32)
def _free_table(labels: tuple[str, ...]) -> CompositionTable:
    """For labels whose table only a config knows. Nothing follows from anything."""
    return CompositionTable.from_dict(
        {"inverse": {label: label + REVERSED for label in labels}, "compose": {}}
    )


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

    name, kind = "temporal", "relation"
    variables, findings = "event pairs", "relations"
    presets = presets.RELATIONS
    columns = Columns(
        places={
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
                "your own: see docs/temporal.md."
            )
        if not time_limit > 0:
            raise InputError(f"time_limit is {time_limit}. Give a positive number of seconds.")
        self.time_limit, self._any_labels = time_limit, table is None
        self._tables = list(TABLES.values())
        if isinstance(table, Mapping):
            self._tables = [CompositionTable.from_dict(table)]
        elif table in TABLES:
            self._tables = [TABLES[table]]

    def vocabulary(self, labels: Iterable[str]) -> list[str]:
        return list(self.structure(labels).labels)

    def structure(self, labels: Iterable[str]) -> Order:
        labels = sorted(labels)
        for table in self._tables:
            if set(labels) <= set(table.labels):
                return _order(table, self.time_limit)
        if self._any_labels:
            return _order(_free_table(tuple(labels)), self.time_limit)
        known = " or ".join(f"[{listing(table.labels)}]" for table in self._tables)
        raise InputError(
            f"The relations have the labels {listing(labels)}, but a table has only {known}. "
            "Correct them, or give your own table with `spacy partial config --table`."
        )

    def doubt(self, labels: Sequence[str]) -> str | None:
        if any(set(labels) <= set(table.labels) for table in self._tables):
            return None
        known = " or ".join(f"[{listing(table.labels)}]" for table in self._tables)
        return (
            f"These labels are not those of a built-in table, {known}, so nothing is checked. "
            "Correct them, or train with `spacy partial config --table`."
        )

    def no_link(self, structure: Structure) -> str | None:
        return cast(Order, structure).table.vague

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        """The marked pairs. Where there are none, the neighbours among a model's events."""
        unpaired = [
            any(m.kind == "event" and m.source == "model" for m in own)
            and not any(m.link for m in own)
            for own in marks
        ]
        return self._encode(tokens, marks, cast(Order, structure), unpaired)

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        """Neighbours that nobody was asked about may be implied too."""
        encoded = self._encode(tokens, marks, cast(Order, structure), [True] * len(marks))
        allowed = self.implied(structure, encoded.allowed)
        return Encoded(encoded.anchors, encoded.owners, allowed, encoded.skipped)

    def implied(self, structure: Structure, allowed: Allowed) -> Allowed:
        return cast(Order, structure).propagate(allowed)

    def _encode(
        self, tokens: Tokens, marks: MarksByDoc, order: Order, add_neighbours: Sequence[bool]
    ) -> Encoded:
        clauses, skipped, owners, lengths = [], [], [], []
        anchors, pairs = [np.empty((0, 4), dtype=np.int64)], [np.empty((0, 2), dtype=np.int64)]
        n_variables = 0
        for doc, own in enumerate(marks):
            grid = tokens.grid(doc)
            own, lost = placeable(own, grid)
            said = [(mark, oriented(mark, grid, order.table)) for mark in own if mark.link]
            lost += [mark for mark, pair in said if not pair]
            skipped += [Skipped(doc, mark, MISALIGNED) for mark in lost]
            links = {pair[0] for _, pair in said if pair}
            if add_neighbours[doc]:
                links.update(neighbours(own, grid, tokens.passages[tokens.rows(doc)]))
            if not links:
                continue
            variables = {link: n_variables + k for k, link in enumerate(sorted(links))}
            for mark, pair in said:
                if pair and pair[1]:
                    labels = frozenset(order.index[label] for label in pair[1])
                    clauses.append(Clause(doc, mark, variables[pair[0]], (labels,)))
            rows = np.array(list(variables))
            anchors.append(rows + tokens.offsets[doc])
            pairs.append(
                np.unique(rows.reshape(-1, 2), axis=0, return_inverse=True)[1].reshape(-1, 2)
            )
            owners.append(doc)
            lengths.append(len(rows))
            n_variables += len(rows)
        mask = np.ones((n_variables, len(order.labels)), dtype=bool)
        free = Allowed(np.array(lengths), mask, pairs=np.concatenate(pairs))

        def vague_ones(clash: list[Clause]) -> dict[Clause, str]:
            return {c: NOT_VAGUE for c in clash if c.mark.labels == (order.table.vague,)}

        allowed, overridden = constrain(order, free, clauses, tokens.docs, excuse=vague_ones)
        return Encoded(
            np.concatenate(anchors), np.array(owners, dtype=np.int64), allowed, skipped + overridden
        )

    def inputs(self, tokens: Tokens, encoded: Encoded, columns: Sequence[str]) -> Inputs:
        variables = _Variables(tokens, *encoded.anchors.T)
        values = self.columns.gather(columns, tokens, variables, len(encoded.anchors))
        return Inputs(self.name, values, np.ones(len(values), dtype=bool))

    def found(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, decoding: Decoding
    ) -> list[list[Mark]]:
        found = super().found(tokens, encoded, structure, decoding)
        for unit in decoding.unproven:
            found[encoded.owners[unit]].append(Mark(UNPROVEN, 0, 0))
        return found

    def as_marks(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, mask: np.ndarray
    ) -> list[list[Mark]]:
        marks = super().as_marks(tokens, encoded, structure, mask)
        return [list(map(as_written, own)) for own in marks]

    def trials(
        self, docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Sequence[str]
    ) -> Iterator[LinkTrial]:
        """A pair that the gold does not list is wrong only if one of its ends is no event."""
        table = self.structure(self.labels(m for own in gold for m in own).union(labels)).table
        tokens = Tokens(docs)
        for doc, (own, found) in enumerate(zip(gold, predicted)):
            grid, ranked = tokens.grid(doc), by_precedence(own)
            said = label_sets(filter(None, (oriented(mark, grid, table) for mark in ranked)))
            pairs = {p[0]: p[1][0] for mark in found if (p := oriented(mark, grid, table))}
            no_event = denied_anchors(own, grid, "event")
            impossible = [link for link in pairs if no_event(*link[:2]) or no_event(*link[2:])]
            yield LinkTrial(grid, said, pairs, table.vague, impossible)


def oriented(mark: Mark, grid: Grid, table: CompositionTable) -> tuple[Link, list[str]] | None:
    """A relation from its earlier event to its later one. None unless it is on two tokens."""
    link = place(mark, grid)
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

"""Temporal order: events, then a relation for each pair of them."""

import logging
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from spacy.tokens import Doc, Span

from ..annotation import Mark, describe_document
from ..annotation.kinds import EVENT
from ..errors import InputError, listing
from ..features.tokens import Tokens
from ..stages import MarksByDoc, Stage
from ..stages.links.anchors import AnchorStage, anchors_of, random_anchors, with_probabilities
from ..stages.links.relations import UNPROVEN, RelationStage, neighbours
from ..stages.links.scoring import link_comparison
from ..structures import TABLES
from .base import Defaults, Effort, Task
from .outputs import output_group, read_output, span_at, write_output

logger = logging.getLogger("spacy")


_TOKENS_AN_EVENT = 18  # as in MATRES


class TemporalRelation(NamedTuple):
    """`source` is the event that comes first in the text."""

    source: Span
    target: Span
    label: str
    probability: float | None


def _relations(doc: Doc) -> list[TemporalRelation]:
    return [
        TemporalRelation(
            span_at(doc, m.start, m.end), span_at(doc, *m.link), m.labels[0], m.probability
        )
        for m in read_output(doc, "temporal")
        if m.link
    ]


def _events(doc: Doc) -> list[Mark]:
    return [mark for mark in read_output(doc, "temporal") if not mark.link]


def _is_best(doc: Doc) -> bool | None:
    group = doc.spans.get(output_group("temporal"))
    return None if group is None else group.attrs.get("is_best")


def _timeline(doc: Doc) -> list[Span]:
    return [span_at(doc, event.start, event.end) for event in _events(doc)]


def _timeline_probabilities(doc: Doc) -> list[float | None]:
    return [event.probability for event in _events(doc)]


class TemporalTask(Task):
    """Finds events and their order in time, and writes `doc._.temporal_relations` and the timeline.

    `table` says what follows from two relations: "auto", the name of a built-in table, or your own.
    `time_limit` is the solver's seconds for one document.
    """

    name = "temporal"
    factory = "partial_temporal"
    assigns = ("doc._.temporal_relations", "doc._.timeline")
    score_weights: ClassVar = {"temporal_f": 0.75, "event_f": 0.25, "temporal_coverage": 0.0}
    extensions = (
        (Doc, "temporal_relations", _relations),
        (Doc, "temporal_is_best", _is_best),
        (Doc, "timeline", _timeline),
        (Doc, "timeline_probabilities", _timeline_probabilities),
    )
    defaults = Defaults(learn_rate=0.1, l2=3.0)
    effort = Effort(
        "document",
        label_seconds=8.0,
        n_labels=0,
        guess=f"One token in {_TOKENS_AN_EVENT} is an event",
    )
    noun, instruction = "event", "Mark every event, and then order the pairs"
    open_labels = False

    def __init__(
        self, table: str | dict = "auto", time_limit: float = 5.0, *, any_labels: bool = False
    ) -> None:
        events = AnchorStage(EVENT, "Is {here} an event?")
        relations = self._relations = RelationStage(None if any_labels else table, time_limit)
        self.stages = (events, relations)
        self.comparisons = (
            link_comparison(
                "temporal", "relations of given pairs", relations, 1, relations.pairings
            ),
            events.comparison("event"),
            link_comparison(
                "temporal_raw", "relations in raw text", relations, 0, relations.pairings
            ),
        )

    @classmethod
    def unconfigured(cls) -> Self:
        """Only a config knows the table, so any labels pass."""
        return cls(any_labels=True)

    def constraints(self, doc: Doc) -> list[Mark]:
        """If events are marked, only they are related; if pairs are, only those."""
        marks = super().constraints(doc)
        if not anchors_of(marks, "event"):
            return marks
        return [*marks, Mark("complete", 0, doc[:].end_char, source="model")]

    def given(self, gold: Sequence[Mark], stage: int) -> list[Mark]:
        return [mark._replace(labels=()) for mark in gold if mark.link]

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        events, relations = with_probabilities(found, "event"), [m for m in found if m.link]
        numbers = {(event.start, event.end): k for k, event in enumerate(events)}
        order = self._relations.structure(self._relations.labels(relations))
        pairs = [(numbers[m.start, m.end], numbers[m.link]) for m in relations if m.link]
        labels = [order.index[relation.labels[0]] for relation in relations]
        timeline = order.timeline(
            len(events), np.array(pairs, dtype=int).reshape(-1, 2), np.array(labels, dtype=int)
        )
        is_best = not any(mark.kind == UNPROVEN for mark in found)
        if not is_best:
            logger.warning(
                "%s reached the time_limit of %g s. Its relations are consistent, but may not be "
                "the best.",
                describe_document(doc),
                self._relations.time_limit,
            )
        marks = [events[k] for k in timeline] + relations
        write_output(doc, self.name, marks, self.component, is_best=is_best)
        return doc

    def label_warning(self, labels: Sequence[str]) -> str | None:
        if any(set(labels) <= set(table.labels) for table in self._relations.tables):
            return None
        known = " or ".join(f"[{listing(table.labels)}]" for table in TABLES.values())
        return (
            f"These labels are not those of a built-in table, {known}, so nothing is checked. "
            "Correct them, or train with `spacy partial config --table`."
        )

    def all_labels(self, labels: Sequence[str]) -> list[str]:
        table = TABLES[self.settings_for(labels)["table"]]
        return list(dict.fromkeys([*labels, *table.labels]))

    def settings_for(self, labels: Sequence[str]) -> dict[str, Any]:
        if table := _table_with(labels):
            return {"table": table}
        known = " or ".join(",".join(table.labels) for table in TABLES.values())
        raise InputError(f"No table has the relations {listing(labels)}. Choose from {known}.")

    def to_ask(self, stage: Stage, docs: Sequence[Doc], marks: MarksByDoc) -> MarksByDoc:
        """Unless a Doc names the pairs that it wants labelled, those of neighbouring events."""
        if stage is not self._relations:
            return marks
        tokens, paired = Tokens(docs), []
        for doc, known in enumerate(marks):
            starts, ends = grid = tokens.grid(doc)
            named = any(mark.link and not mark.labels for mark in known)
            links = [] if named else neighbours(known, grid, tokens.passages[tokens.rows(doc)])
            pairs = (
                Mark("relation", starts[a], ends[b], link=(starts[c], ends[d]))
                for a, b, c, d in links
            )
            paired.append([*known, *pairs])
        return paired

    def guess_links(self, tokens: Tokens, rng: np.random.Generator) -> list[list[Mark]]:
        marks: list[list[Mark]] = [[] for _ in tokens.docs]
        for row, doc in random_anchors(tokens, _TOKENS_AN_EVENT, rng):
            marks[doc].append(Mark("event", int(tokens.starts[row]), int(tokens.ends[row])))
        return marks


def _table_with(labels: Sequence[str]) -> str | None:
    """The name of the first built-in table that has these relations."""
    return next((name for name, table in TABLES.items() if set(labels) <= set(table.labels)), None)

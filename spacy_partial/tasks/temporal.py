"""Temporal order: events, then a relation for each pair of them."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc

from .. import defaults
from ..annotation import Mark, describe_document
from .base import Comparison, Task
from .features import presets
from .links.anchors import AnchorStage, anchors_of, with_probabilities
from .links.relations import UNPROVEN, RelationStage
from .links.scoring import link_comparison
from .outputs.extensions import read_output, write_output

logger = logging.getLogger("spacy")


class TemporalTask(Task):
    name = "temporal"
    factory = "partial_temporal"

    def __init__(
        self, table: str | Mapping[str, Any] | None, time_limit: float = defaults.TIME_LIMIT
    ) -> None:
        events = AnchorStage("event", presets.SPANS)
        relations = self._relations = RelationStage(table, time_limit)
        self.stages = (events, relations)
        self.comparisons = (
            link_comparison("temporal", "relations of given pairs", relations, 1, relations.trials),
            Comparison("event", "events", events, 0, events.count),
            link_comparison(
                "temporal_raw", "relations in raw text", relations, 0, relations.trials
            ),
        )

    def constraints(self, doc: Doc) -> list[Mark]:
        """If events are marked, only they are related; if pairs are, only those."""
        marks = super().constraints(doc)
        if not anchors_of(marks, "event"):
            return marks
        return [*marks, Mark("complete", 0, doc[:].end_char, source="model")]

    def questions(self, gold: Sequence[Mark], first_stage: int) -> list[Mark]:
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
        write_output(doc, self.name, [events[k] for k in timeline] + relations, is_best=is_best)
        return doc

    def output(self, doc: Doc) -> list[Mark]:
        return read_output(doc, self.name)

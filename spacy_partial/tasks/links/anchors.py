"""The stage that finds what later stages are about: predicates, or events."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from spacy.tokens import Doc

from ...annotation import Mark
from ...structures import Decoding, Structure
from ..base import Encoded, MarksByDoc
from ..counts import Counts, Verdict
from ..features.tokens import Grid, Tokens
from ..spans.stage import SpanStage


def anchors_of(marks: Iterable[Mark], kind: str) -> list[Mark]:
    """The predicates or events that marks name, or presuppose by linking to them."""
    anchors = []
    for mark in marks:
        if mark.kind in (kind, "relation"):
            anchors.append(Mark(kind, mark.start, mark.end, source=mark.source))
        if mark.link:
            anchors.append(Mark(kind, *mark.link, source=mark.source))
    return list(dict.fromkeys(anchors))


def widened(spans: Sequence[Mark], grid: Grid) -> list[Mark]:
    """Spans grown to whole tokens, except where that alone would make two of them overlap."""
    wide = {(span.start, span.end): grid.widened(span.start, span.end) for span in spans}
    for a, b in pairwise(sorted(wide)):
        if wide[a] != wide[b] and wide[a][1] > wide[b][0]:
            wide[a], wide[b] = a, b
    return [span._replace(start=wide[span[1:3]][0], end=wide[span[1:3]][1]) for span in spans]


class AnchorStage(SpanStage):
    """Unlabelled spans, whose marks have the kind `name`."""

    def __init__(self, name: str, presets: Mapping[str, Sequence[str]]) -> None:
        super().__init__(name, f"{name}s", name.upper(), presets)

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return set()

    def as_spans(self, marks: Sequence[Mark], grid: Grid) -> Sequence[Mark]:
        spans = [anchor._replace(kind="span") for anchor in anchors_of(marks, self.name)]
        return widened(spans, grid) + [m for m in marks if m.kind != self.name and not m.link]

    def found(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, decoding: Decoding
    ) -> list[list[Mark]]:
        spans = super().found(tokens, encoded, structure, decoding)
        return [[span._replace(kind=self.name, labels=()) for span in own] for own in spans]

    def count(
        self, docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Iterable[str]
    ) -> Counts:
        return super().count(docs, gold, self._own(predicted), labels)

    def verdicts(
        self, docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Iterable[str]
    ) -> list[Verdict]:
        return super().verdicts(docs, gold, self._own(predicted), labels)

    def _own(self, predicted: MarksByDoc) -> MarksByDoc:
        return [[mark for mark in own if mark.kind == self.name] for own in predicted]


def with_probabilities(found: Sequence[Mark], kind: str) -> list[Mark]:
    """Every predicate or event among the findings, once, in the order of the text."""
    scores = {(mark.start, mark.end): mark.probability for mark in found if mark.kind == kind}
    places = sorted({(mark.start, mark.end) for mark in anchors_of(found, kind)})
    return [Mark(kind, *at, source="model", probability=scores.get(at, 1.0)) for at in places]

"""Chunking: labelled spans that do not overlap, in a span group."""

from collections.abc import Sequence
from itertools import chain, repeat

from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from ..annotation import Mark, label_set
from . import presets
from .base import Comparison, Task
from .findings import as_findings
from .spans import SpanStage

# In a group's attrs: what we predicted, to tell it from what a person or a ruler set or changed.
_PREDICTED = "spacy_partial.predicted"


class ChunkTask(Task):
    name = "chunk"
    factory = "partial_chunker"

    def __init__(self, spans_key: str = "chunks") -> None:
        self.spans_key = spans_key
        stage = SpanStage("chunk", "chunks", "CHUNK", presets.SPANS)
        self.stages = (stage,)
        self.comparisons = (Comparison("chunk", "chunks", stage, 0, stage.count),)

    def declared(self, doc: Doc) -> list[Mark]:
        marks, group = super().declared(doc), doc.spans.get(self.spans_key)
        if group is None or not len(doc):
            return marks
        spans = [_as_mark(span, "person") for span in group if len(span)]
        whole = [*spans, Mark("complete", 0, doc[:].end_char)]
        if {span[1:4] for span in spans} != _predicted(group):
            return marks + whole
        return marks or [mark._replace(source="model") for mark in whole]

    def constraints(self, doc: Doc) -> list[Mark]:
        if not doc.spans:
            return []
        marks, group = super().constraints(doc), doc.spans.get(self.spans_key)
        if group is None:
            return marks
        predicted = _predicted(group) or set()
        given = [
            span for span in group if len(span) and _as_mark(span, "list")[1:4] not in predicted
        ]
        return marks + [_as_mark(span, "list") for span in filter_spans(given)]

    def clear(self, doc: Doc) -> None:
        super().clear(doc)
        doc.spans.pop(self.spans_key, None)

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        own = as_findings(doc, found)
        labels = own.labels
        names = [label for (label,) in labels]
        spans = list(map(Span, repeat(doc), own.first_tokens, own.end_tokens, names))
        attrs = {"scores": own.probabilities, _PREDICTED: list(zip(own.starts, own.ends, labels))}
        doc.spans[self.spans_key] = SpanGroup(doc, name=self.spans_key, attrs=attrs, spans=spans)
        return doc

    def output(self, doc: Doc) -> list[Mark]:
        group = doc.spans.get(self.spans_key)
        if group is None:
            return []
        scores = chain(group.attrs.get("scores", ()), repeat(None))
        return [_as_mark(span, "model", score) for span, score in zip(group, scores)]


def _predicted(group: SpanGroup) -> set[tuple] | None:
    if _PREDICTED not in group.attrs:
        return None
    return {(start, end, tuple(labels)) for start, end, labels in group.attrs[_PREDICTED]}


def _as_mark(span: Span, source: str, probability: float | None = None) -> Mark:
    return Mark("span", span.start_char, span.end_char, label_set(span.label_), source, probability)

"""Chunking: labelled spans that do not overlap, in a span group."""

from collections.abc import Sequence
from itertools import chain, repeat

from spacy.strings import get_string_id
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from ..annotation import Mark, label_set
from ..errors import InputError
from .base import Comparison, Task
from .features import presets
from .outputs.findings import as_findings
from .spans.stage import SpanStage

# In a group's attrs: what we predicted, to tell it from what a person or a ruler set or changed.
# It is one flat list, for speed: the version, then all starts, all ends and all labels' hashes.
_PREDICTED, _PREDICTED_VERSION = "spacy_partial.predicted", 2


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
        if {_key(span) for span in group if len(span)} != _predicted(group):
            return marks + whole
        return marks or [mark._replace(source="model") for mark in whole]

    def constraints(self, doc: Doc) -> list[Mark]:
        if not doc.spans:
            return []
        marks, group = super().constraints(doc), doc.spans.get(self.spans_key)
        if group is None:
            return marks
        predicted = _predicted(group) or set()
        given = [span for span in group if len(span) and _key(span) not in predicted]
        return marks + [_as_mark(span, "list") for span in filter_spans(given)]

    def clear(self, doc: Doc) -> None:
        super().clear(doc)
        doc.spans.pop(self.spans_key, None)

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        own = as_findings(doc, found)
        labels = own.label_ids
        spans = list(map(Span, repeat(doc), own.first_tokens, own.end_tokens, labels))
        predicted = [_PREDICTED_VERSION, *own.starts, *own.ends, *labels]
        attrs = {"scores": own.probabilities, _PREDICTED: predicted}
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
    stored = group.attrs[_PREDICTED]
    if not stored or not isinstance(stored[0], int):  # version 1 had a triple for each span
        return {(start, end, get_string_id(label)) for start, end, (label,) in stored}
    if stored[0] > _PREDICTED_VERSION:
        raise InputError(f"These chunks have format version {stored[0]}. Upgrade spacy_partial.")
    count = len(stored) // 3
    return set(zip(*(stored[1 + k * count : 1 + (k + 1) * count] for k in range(3))))


def _key(span: Span) -> tuple[int, int, int]:
    return span.start_char, span.end_char, span.label


def _as_mark(span: Span, source: str, probability: float | None = None) -> Mark:
    return Mark("span", span.start_char, span.end_char, label_set(span.label_), source, probability)

"""Chunking: labelled spans that do not overlap, in a span group."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import ClassVar

from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ..annotation import Mark, label_set
from ..features import presets
from ..features.columns import FeatureSet
from ..stages import SpanStage
from ..stages.findings import as_findings
from ..stages.spans.questions import BIO_TAG_QUESTION
from .base import Effort
from .groups import FollowingGroup
from .predictions import SCORES, predictions, record
from .spans import SpanTask


class ChunkTask(SpanTask):
    """Finds labelled phrases that do not overlap, and writes them to `doc.spans[spans_key]`."""

    name = "chunk"
    factory = "partial_chunker"
    score_weights: ClassVar = {"chunk_f": 0.0, "chunk_coverage": 0.0, "chunk_merit": 1.0}
    # On a large corpus, the dev score rises no further after three epochs.
    defaults = SpanTask.defaults._replace(epochs=3, batch_words=600)
    effort = Effort(n_labels=11)
    noun, instruction = "chunk", "Mark every chunk"
    gold_hint = " Gold in another span group than chunks needs spans_key."
    spans_key: str

    def __init__(self, spans_key: str = "chunks") -> None:
        self.spans_key = spans_key
        stage = SpanStage(self.name, "chunks", "CHUNK", FeatureSet(presets.SPANS))
        # Most tokens of a chunk are easy, and asking about a whole one would spend labels on them.
        stage.question = BIO_TAG_QUESTION
        super().__init__(stage, "chunk")

    def declared(self, doc: Doc) -> list[Mark]:
        marks, group = super().declared(doc), doc.spans.get(self.spans_key)
        if group is None or not len(doc):
            return marks
        spans = [_as_mark(span, "person") for span in group if len(span)]
        whole = [*spans, Mark("complete", 0, doc[:].end_char)]
        predicted = predictions(group)
        if predicted is None or predicted.keys() != {_key(span) for span in group if len(span)}:
            return marks + whole
        return marks or [mark._replace(source="model") for mark in whole]

    def constraints(self, doc: Doc) -> list[Mark]:
        if not doc.spans:
            return []
        marks, group = super().constraints(doc), doc.spans.get(self.spans_key)
        if group is None:
            return marks
        own = {key for key, p in (predictions(group) or {}).items() if p.is_of(self.component)}
        given = [span for span in group if len(span) and _key(span) not in own]
        return marks + [_as_mark(span, "list") for span in filter_spans(given)]

    def clear(self, doc: Doc) -> None:
        super().clear(doc)
        doc.spans.pop(self.spans_key, None)

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        chunks = as_findings(doc, found)
        labels = chunks.label_ids
        spans = list(map(Span, repeat(doc), chunks.first_tokens, chunks.end_tokens, labels))
        keys, earlier = (chunks.starts, chunks.ends, labels), doc.spans.get(self.spans_key)
        attrs = record(keys, chunks.probabilities, self.component, predictions(earlier))
        doc.spans[self.spans_key] = FollowingGroup(doc, self.spans_key, attrs, spans)
        return doc

    def output(self, doc: Doc) -> list[Mark]:
        group = doc.spans.get(self.spans_key)
        if group is None:
            return []
        scores = chain(group.attrs.get(SCORES, ()), repeat(None))
        return [_as_mark(span, "model", score) for span, score in zip(group, scores)]


def _key(span: Span) -> tuple[int, int, int]:
    return span.start_char, span.end_char, span.label


def _as_mark(span: Span, source: str, probability: float | None = None) -> Mark:
    return Mark("span", span.start_char, span.end_char, label_set(span.label_), source, probability)

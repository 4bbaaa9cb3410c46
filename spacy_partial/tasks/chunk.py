"""Chunking: labelled spans that do not overlap, in a span group."""

from typing import ClassVar

from spacy.tokens import Doc

from ..annotation import Mark
from ..features import presets
from ..features.columns import FeatureSet
from ..stages import SpanStage
from ..stages.spans.questions import BIO_TAG_QUESTION
from .base import Effort
from .group_spans import GroupTask


class ChunkTask(GroupTask):
    """Finds labelled phrases that do not overlap, and writes them to `doc.spans[spans_key]`."""

    name = "chunk"
    factory = "partial_chunker"
    score_weights: ClassVar = {"chunk_f": 0.0, "chunk_coverage": 0.0, "chunk_merit": 1.0}
    # On a large corpus, the dev score rises no further after three epochs.
    defaults = GroupTask.defaults._replace(epochs=3, batch_words=600)
    effort = Effort(n_labels=11)
    noun, instruction = "chunk", "Mark every chunk"
    gold_hint = " Gold in another span group than chunks needs spans_key."

    def __init__(self, spans_key: str = "chunks") -> None:
        self.spans_key = spans_key
        stage = SpanStage(self.name, "chunks", "CHUNK", FeatureSet(presets.SPANS))
        # Most tokens of a chunk are easy, and asking about a whole one would spend labels on them.
        stage.question = BIO_TAG_QUESTION
        super().__init__(stage, "chunk")

    def declared(self, doc: Doc) -> list[Mark]:
        return self.with_group(doc, super().declared(doc))

    def clear(self, doc: Doc) -> None:
        super().clear(doc)
        doc.spans.pop(self.spans_key, None)

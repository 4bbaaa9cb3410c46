"""Nested spans: labelled spans that may contain one another, in a span group."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from spacy.tokens import Doc

from ..annotation import Mark
from ..errors import InputError
from ..features.tokens import Tokens
from ..stages import MarksByDoc
from ..stages.candidates.nested import MAX_WIDTH, USUAL_WIDTH, NestedStage
from .base import Effort
from .group_spans import GroupTask

_HELD, _NARROWEST, _WIDEST = 0.995, 5, 40  # the share of marked spans that the width holds


class NestedSpanTask(GroupTask):
    """Finds spans that may nest, and writes them to `doc.spans[spans_key]`, as `spancat` does.

    `max_width` is the most tokens in a span. None reads it from the training data.
    """

    name = "span"
    factory = "partial_span_recognizer"
    score_weights: ClassVar = {"spans_sc_f": 0.0, "spans_sc_coverage": 0.0, "spans_sc_merit": 1.0}
    defaults = GroupTask.defaults._replace(word_dropout=0.4)
    effort = Effort(n_labels=5, spans=1 / 10)
    instruction = "Mark every span, and those inside others too"
    nests = True
    token_gold_rank = 0.5
    gold_hint = " Gold in another span group than sc needs spans_key."

    def __init__(self, spans_key: str = "sc", max_width: int | None = None) -> None:
        if max_width is not None and not 0 < max_width <= MAX_WIDTH:
            raise InputError(
                f"max_width is {max_width}. Give 1 to {MAX_WIDTH} tokens, or null to have it read "
                "from the training data."
            )
        self.spans_key, self._max_width = spans_key, max_width
        stage = self._stage = NestedStage(self.name, max_width or USUAL_WIDTH)
        super().__init__(stage, f"spans_{spans_key}")
        inner = stage.inner_comparison(f"spans_{spans_key}_inner")
        self.comparisons = (*self.comparisons, inner)

    def marks(self, doc: Doc) -> list[Mark]:
        return self.with_group(doc, self.declared(doc))

    def hide(self, doc: Doc) -> None:
        super().hide(doc)
        doc.spans.pop(self.spans_key, None)

    def take_marks(self, doc: Doc) -> list[Mark]:
        """Marks add to the group, so that goes too."""
        marks = self.marks(doc)
        self.hide(doc)
        return marks

    def observe(self, docs: Sequence[Doc], marks: MarksByDoc, earlier: dict) -> dict[str, Any]:
        tokens = Tokens(docs)
        widths = [
            len(grid.touched(part.start, part.end))
            for grid, given in zip(map(tokens.grid, range(len(docs))), marks)
            for mark in given
            for part in mark.options or (mark,)
            if part.kind == self._stage.mark.name
        ]
        needed = int(np.quantile(widths, _HELD, method="higher")) if widths else USUAL_WIDTH
        width = min(max(needed, earlier.get("width", _NARROWEST)), _WIDEST)
        return {"width": width, "together": self._stage.seen_together(marks)}

    def adopt(self, observed: dict[str, Any]) -> None:
        self._stage.width = self._max_width or observed["width"]
        self._stage.together = tuple(map(tuple, observed["together"]))

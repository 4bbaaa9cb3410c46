"""The entity stage that corrects an earlier component, whose entities it reads as a feature."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ...annotation import Mark
from ...structures import Decoding, Structure
from ..base import Encoded, Inputs, MarksByDoc
from ..features import presets
from ..features.columns import Columns
from ..features.tokens import Tokens
from .stage import SpanStage
from .tags import SpanTags, span_prefixes

_COLUMN = "entity"


class _TokensWithEntities(Tokens):
    """What is learned from a Doc depends on its earlier entities too."""

    def fingerprint(self, doc: int) -> bytes:
        return super().fingerprint(doc) + self.docs[doc].to_array([ENT_IOB, ENT_TYPE]).tobytes()


def _earlier_tags(tokens: Tokens) -> np.ndarray:
    values = np.full(len(tokens), get_string_id("O"), dtype=np.uint64)
    for number, doc in enumerate(tokens.docs):
        grid, own = tokens.grid(number), values[tokens.rows(number)]
        for entity in doc.ents:
            rows = grid.touched(entity.start_char, entity.end_char)
            for row, prefix in zip(rows, span_prefixes(len(rows))):
                own[row] = get_string_id(f"{prefix}-{entity.label_}")
    return values


class CorrectingEntityStage(SpanStage):
    """It learns the labels that the marks name. Entities with other labels pass through it, so
    they cannot be forgotten.
    """

    columns = Columns({"": lambda tokens: np.arange(len(tokens))}, {_COLUMN: _earlier_tags})
    corrected_column = _COLUMN

    def __init__(self) -> None:
        earlier = [template.replace("@", _COLUMN) for template in presets.EARLIER_TAGS]
        words = presets.ENTITIES["words"] + earlier
        super().__init__("ner", "entities", "ENTITY", {**presets.ENTITIES, "words": words})
        self._disputed: set[str] = set()
        self._earlier_labels: Collection[str] = ()

    def tokens(self, docs: Sequence[Doc]) -> Tokens:
        return _TokensWithEntities(docs)

    def prepare(self, docs: Sequence[Doc], marks: MarksByDoc, earlier: Collection[str]) -> None:
        self._earlier_labels = earlier
        for doc, own in zip(docs, marks):
            text = doc.text
            said = (mark for mark in own if mark.kind in ("span", "reject", "outside"))
            self._disputed.update(text[mark.start : mark.end].lower() for mark in said)

    def trusted_as_outside(self, structure: Structure) -> list[str]:
        others = set(self._earlier_labels).difference(cast(SpanTags, structure).span_labels)
        return [f"{prefix}-{label}" for label in sorted(others) for prefix in "BILU"]

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        """A few marks with a label would teach that it is rare, and many that it is everywhere. So
        an earlier entity counts as a model's mark, unless a mark in the corpus is about its string.
        """
        labels = cast(SpanTags, structure).span_labels
        standing = [
            [
                mark if mark.labels[0] in labels else mark._replace(kind="outside", labels=())
                for mark in _earlier(doc)
                if not self._is_disputed(mark, text)
            ]
            for doc, text in ((doc, doc.text) for doc in tokens.docs)
        ]
        both = [[*own, *earlier] for own, earlier in zip(marks, standing)]
        encoded = super().encode_gold(tokens, both, structure)
        skipped = [each for each in encoded.skipped if each.mark not in standing[each.doc]]
        return replace(encoded, skipped=skipped)

    def inputs(self, tokens: Tokens, encoded: Encoded, columns: Sequence[str]) -> Inputs:
        values = self.columns.gather(columns, tokens, tokens, len(tokens))
        return Inputs(self.name, values, tokens.opens_passage)

    def found(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, decoding: Decoding
    ) -> MarksByDoc:
        labels, merged = cast(SpanTags, structure).span_labels, []
        for number, own in enumerate(super().found(tokens, encoded, structure, decoding)):
            grid, taken = tokens.grid(number), decoding.labels[tokens.rows(number)] > 0
            # Tokens that may only be outside were marked so on this Doc.
            taken |= ~encoded.allowed.mask[tokens.rows(number), 1:].any(axis=1)
            others = [
                mark
                for mark in _earlier(tokens.docs[number])
                if mark.labels[0] not in labels and not taken[grid.touched(*mark[1:3])].any()
            ]
            merged.append(sorted([*own, *others], key=lambda mark: mark.start))
        return merged

    def _is_disputed(self, mark: Mark, text: str) -> bool:
        return text[mark.start : mark.end].lower() in self._disputed


def _earlier(doc: Doc) -> list[Mark]:
    return [Mark("span", e.start_char, e.end_char, (e.label_,), "model") for e in doc.ents]

"""The entity stage that corrects an earlier component, whose entities it reads as a feature."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.kinds import SPAN
from ...features import presets
from ...features.columns import Correction, FeatureSet
from ...features.tokens import Tokens
from ...problems import Problem
from ...structures import Decoding, Structure
from ...structures.sequence.span_tags import span_prefixes
from ..base import MarksByDoc
from .stage import SpanStage

_COLUMN = "entity"


def _earlier_tags(tokens: Tokens) -> np.ndarray:
    values = np.full(len(tokens), get_string_id("O"), dtype=np.uint64)
    for number, doc in enumerate(tokens.docs):
        grid, doc_values = tokens.grid(number), values[tokens.rows(number)]
        for entity in doc.ents:
            rows = grid.touched(entity.start_char, entity.end_char)
            for row, prefix in zip(rows, span_prefixes(len(rows))):
                doc_values[row] = get_string_id(f"{prefix}-{entity.label_}")
    return values


def _kept_as(structure: Structure, earlier: int) -> int | None:
    """An entity with a label that is none of ours passes through where we say O."""
    if earlier == get_string_id("O"):
        return None
    return {get_string_id(tag): k for tag, k in structure.index.items()}.get(earlier, 0)


class CorrectingEntityStage(SpanStage):
    """It learns the labels that the marks name. Entities with other labels pass through it, so
    they cannot be forgotten.
    """

    def __init__(self, name: str) -> None:
        earlier = [template.replace("@", _COLUMN) for template in presets.EARLIER_TAGS]
        words = presets.ENTITIES["words"] + earlier
        features = FeatureSet(
            {**presets.ENTITIES, "words": words},
            measures={_COLUMN: _earlier_tags},
            correction=Correction(_COLUMN, ("ENT_IOB", "ENT_TYPE"), self._trusted, _kept_as),
        )
        super().__init__(name, "entities", "ENTITY", features)
        self._disputed: set[str] = set()
        self._earlier_labels: Collection[str] = ()

    def prepare(self, docs: Sequence[Doc], marks: MarksByDoc, earlier: Collection[str]) -> None:
        """See the training documents, their marks, and the labels of earlier components."""
        self._earlier_labels = earlier
        for doc, doc_marks in zip(docs, marks):
            text = doc.text
            said = (mark for mark in doc_marks if mark.kind == SPAN.name or mark.traits.denies)
            self._disputed.update(text[mark.start : mark.end].lower() for mark in said)

    def _trusted(self, structure: Structure) -> dict[str, int]:
        """An earlier label that is none of ours speaks for O."""
        others = sorted(set(self._earlier_labels).difference(structure.classes))
        return {**structure.index, **{f"{p}-{label}": 0 for label in others for p in "BILU"}}

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """A few marks with a label would teach that it is rare, and many that it is everywhere. So
        an earlier entity counts as a model's mark, unless a mark in the corpus is about its string.
        """
        labels = structure.classes
        standing = [
            [
                mark if mark.labels[0] in labels else mark._replace(kind="outside", labels=())
                for mark in _earlier(doc)
                if not self._is_disputed(mark, text)
            ]
            for doc, text in ((doc, doc.text) for doc in tokens.docs)
        ]
        both = [[*given, *earlier] for given, earlier in zip(marks, standing)]
        problem = super().encode_gold(tokens, both, structure)
        skipped = [each for each in problem.skipped if each.mark not in standing[each.doc]]
        return replace(problem, skipped=skipped)

    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> MarksByDoc:
        labels, merged = problem.structure.classes, []
        for number, found in enumerate(super().decode(tokens, problem, decoding)):
            grid, taken = tokens.grid(number), decoding.labels[tokens.rows(number)] > 0
            # Tokens that may only be outside were marked so on this Doc.
            taken |= ~problem.evidence.mask[tokens.rows(number), 1:].any(axis=1)
            others = [
                mark
                for mark in _earlier(tokens.docs[number])
                if mark.labels[0] not in labels and not taken[grid.touched(*mark[1:3])].any()
            ]
            merged.append(sorted([*found, *others], key=lambda mark: mark.start))
        return merged

    def _is_disputed(self, mark: Mark, text: str) -> bool:
        return text[mark.start : mark.end].lower() in self._disputed


def _earlier(doc: Doc) -> list[Mark]:
    return [Mark("span", e.start_char, e.end_char, (e.label_,), "model") for e in doc.ents]

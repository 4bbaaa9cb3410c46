"""Labels on links between two stretches of text: what roles and relations share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...annotation import Mark
from ...structures import Allowed, Decoding, Structure
from ..base import Encoded, Stage
from ..counts import Counts
from ..features.tokens import Tokens
from .scoring import label_judge


class LinkStage(Stage):
    """A variable for each link, whose marks have the kind `kind`."""

    kind: str

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return {label for mark in marks if mark.link for label in mark.labels}

    @abstractmethod
    def no_link(self, structure: Structure) -> str | None:
        """The label, if any, that scoring reads as nothing found."""

    def found(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, decoding: Decoding
    ) -> list[list[Mark]]:
        labels = [(structure.labels[label],) for label in decoding.labels.tolist()]
        marks = [
            mark._replace(source="model", probability=min(probability, 1.0))
            for mark, probability in zip(
                self._marks(tokens, encoded, labels), decoding.probabilities.tolist()
            )
        ]
        return encoded.by_doc(np.arange(len(marks)), marks, len(tokens.docs))

    def as_marks(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, mask: np.ndarray
    ) -> list[list[Mark]]:
        names = np.array(structure.labels)
        labels = [() if row.all() else tuple(sorted(names[row].tolist())) for row in mask]
        marks = self._marks(tokens, encoded, labels)
        return encoded.by_doc(np.arange(len(marks)), marks, len(tokens.docs))

    def kept_when_masking(self, marks: Sequence[Mark]) -> list[Mark]:
        return [
            mark for mark in marks if mark.kind != self.kind and not (mark.link and mark.labels)
        ]

    def judge(self, structure: Structure, gold: Allowed) -> Callable[[np.ndarray], Counts]:
        return label_judge(gold, structure.index.get(self.no_link(structure) or ""))

    def _marks(
        self, tokens: Tokens, encoded: Encoded, labels: Sequence[tuple[str, ...]]
    ) -> list[Mark]:
        starts = tokens.starts[encoded.anchors[:, ::2]].tolist()
        ends = tokens.ends[encoded.anchors[:, 1::2]].tolist()
        return [
            Mark(self.kind, start[0], end[0], own, link=(start[1], end[1]))
            for start, end, own in zip(starts, ends, labels)
        ]

"""Labels on links between two stretches of text: what roles and relations share."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...annotation import Mark
from ...annotation.questions import QuestionKind, as_written
from ...features.tokens import Tokens
from ...problems import Problem
from ...structures import Decoding
from ..askable import Askable, each_variable
from ..base import MarksByDoc, Stage
from ..counts import Counts
from ..label_scoring import label_scorer


class LinkStage(Stage):
    """A variable for each link, anchored on the first and last tokens of its two ends."""

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return {label for mark in marks if mark.link for label in mark.labels}

    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> list[list[Mark]]:
        labels = [(problem.structure.labels[label],) for label in decoding.labels.tolist()]
        marks = [
            mark._replace(source="model", probability=min(probability, 1.0))
            for mark, probability in zip(
                self._marks(problem, labels), decoding.probabilities.tolist()
            )
        ]
        return problem.by_doc(np.arange(len(marks)), marks)

    def masked(self, problem: Problem, mask: np.ndarray, gold: MarksByDoc) -> list[list[Mark]]:
        """The marks that are about earlier stages stay."""
        names = np.array(problem.structure.labels)
        labels = [() if row.all() else tuple(sorted(names[row].tolist())) for row in mask]
        links = list(map(as_written, self._marks(problem, labels)))
        return [
            [m for m in marked if m.kind != self.mark.name and not (m.link and m.labels)] + answers
            for marked, answers in zip(gold, problem.by_doc(np.arange(len(links)), links))
        ]

    def askable(
        self, kind: QuestionKind, problem: Problem, marginals: np.ndarray, has_model: bool
    ) -> Askable:
        return each_variable(problem, marginals, has_model)._replace(rows=problem.anchors)

    def scorer(self, gold: Problem) -> Callable[[np.ndarray], Counts]:
        return label_scorer(gold.evidence, None)

    def _marks(self, problem: Problem, labels: Sequence[tuple[str, ...]]) -> list[Mark]:
        starts = problem.tokens.starts[problem.anchors[:, ::2]].tolist()
        ends = problem.tokens.ends[problem.anchors[:, 1::2]].tolist()
        return [
            Mark(self.mark.name, start[0], end[0], names, link=(start[1], end[1]))
            for start, end, names in zip(starts, ends, labels)
        ]

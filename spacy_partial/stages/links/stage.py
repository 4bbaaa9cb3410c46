"""Labels on links between two stretches of text: what roles and relations share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...annotation import Mark
from ...annotation.questions import QuestionKind, as_written
from ...features.tokens import Tokens
from ...problems import Grid, Problem
from ...structures import Decoding
from ..askable import Askable, each_variable
from ..base import MarksByDoc, Stage
from ..counts import Counts, label_scorer


class Link(NamedTuple):
    """The first and last tokens of a mark, and of what it links to. Also a variable's anchors."""

    first: int
    last: int
    linked_first: int
    linked_last: int

    def reversed(self) -> "Link":
        return Link(*self[2:], *self[:2])


def link_of(mark: Mark, grid: Grid) -> Link | None:
    """A linked mark on the tokens that it touches; None if either end is only whitespace."""
    marked, linked = grid.touched(mark.start, mark.end), grid.touched(*mark.link or (0, 0))
    return Link(marked[0], marked[-1], linked[0], linked[-1]) if marked and linked else None


def placeable(marks: Sequence[Mark], grid: Grid) -> tuple[list[Mark], list[Mark]]:
    """The marks that can be used on these tokens, and the linked ones that cannot.

    A mark grows to the tokens that it touches, unless two separate stretches would become one.
    """
    by_tokens = defaultdict(set)
    for mark in marks:
        for end in (mark[1:3], mark.link) if mark.link else ():
            by_tokens[grid.touched(*end)].add(end)
    merged = {
        end
        for tokens, ends in by_tokens.items()
        for end in ends
        if not tokens or max(start for start, _ in ends) >= min(stop for _, stop in ends)
    }
    lost = [m for m in marks if m.link and not merged.isdisjoint((m[1:3], m.link))]
    unusable = set(lost)
    return [mark for mark in marks if mark not in unusable], lost


class LinkStage(Stage):
    """A variable for each link, anchored on the first and last tokens of its two ends."""

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return {label for mark in marks if mark.link for label in mark.labels}

    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> list[list[Mark]]:
        labels = [(problem.structure.labels[label],) for label in decoding.labels.tolist()]
        found = zip(self._marks(problem, labels), np.minimum(decoding.probabilities, 1.0).tolist())
        marks = [mark._replace(source="model", probability=p) for mark, p in found]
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

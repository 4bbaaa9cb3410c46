"""The stage that finds what later stages are about: predicates, or events."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ...annotation import Mark
from ...annotation.kinds import COMPLETE, OUTSIDE, REJECT, SPAN, MarkKind
from ...annotation.marks import IN_REVIEW
from ...annotation.questions import Question, SpanQuestion
from ...features import presets
from ...features.columns import FeatureSet
from ...features.tokens import Tokens
from ...problems import Grid
from ..spans.stage import SpanStage
from ..weighing import Weight, weighs


def anchors_of(marks: Iterable[Mark], kind: str) -> list[Mark]:
    """The predicates or events that marks name, or presuppose by linking to them."""
    anchors = []
    for mark in marks:
        ends = [mark[1:3]] * (mark.kind == kind or mark.traits.pairs) + [mark.link]
        chance = mark.probability if weighs(mark) else None
        if chance is not None and mark.kind != kind:
            chance = Weight(max(chance, 0.5))  # an unlikely link leaves its ends open
        review = mark.chosen if mark.chosen == IN_REVIEW else None
        for start, end in filter(None, ends):
            anchors.append(
                Mark(kind, start, end, (), mark.source, chance, by=mark.by, chosen=review)
            )
    return list(dict.fromkeys(anchors))


def widened(spans: Sequence[Mark], grid: Grid) -> list[Mark]:
    """Spans grown to whole tokens, except where that alone would make two of them overlap."""
    wide = {(span.start, span.end): grid.widened(span.start, span.end) for span in spans}
    for a, b in pairwise(sorted(wide)):
        if wide[a] != wide[b] and wide[a][1] > wide[b][0]:
            wide[a], wide[b] = a, b
    return [span._replace(start=wide[span[1:3]][0], end=wide[span[1:3]][1]) for span in spans]


class AnchorQuestion(SpanQuestion):
    """No says that these tokens are in none. A longer one is given by moving the edges."""

    unlocks = True

    def deny(self, question: Question) -> Mark:
        return self.nothing(question)


class AnchorStage(SpanStage):
    """Unlabelled spans, whose marks have the kind `mark`."""

    other_questions = ()

    def __init__(self, mark: MarkKind, wording: str) -> None:
        super().__init__(mark.name, f"{mark.name}s", mark.name.upper(), FeatureSet(presets.SPANS))
        self.mark = mark
        self.mark_kinds = (mark, *(kind.without_labels() for kind in (REJECT, OUTSIDE, COMPLETE)))
        self.question = AnchorQuestion(
            mark.name, mark, wording, takes_labels=False, proposes_label=False
        )

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return set()

    def as_spans(self, marks: Sequence[Mark], grid: Grid) -> Sequence[Mark]:
        spans = [anchor._replace(kind=SPAN.name) for anchor in anchors_of(marks, self.name)]
        return widened(spans, grid) + [m for m in marks if m.kind != self.name and not m.link]


def with_probabilities(found: Sequence[Mark], kind: str) -> list[Mark]:
    """Every predicate or event among the findings, once, in the order of the text."""
    scores = {(mark.start, mark.end): mark.probability for mark in found if mark.kind == kind}
    positions = sorted({(mark.start, mark.end) for mark in anchors_of(found, kind)})
    return [Mark(kind, *at, source="model", probability=scores.get(at, 1.0)) for at in positions]


def random_anchors(tokens: Tokens, one_in: int, rng: np.random.Generator) -> list[tuple[int, int]]:
    """The row and the Doc of one token in so many, in order."""
    rows = np.sort(rng.choice(len(tokens), round(len(tokens) / one_in), replace=False))
    return list(zip(rows.tolist(), tokens.owners(rows).tolist()))

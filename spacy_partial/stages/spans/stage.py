"""The stage that finds spans which do not overlap: a variable for each token."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from ...annotation import Mark
from ...annotation.kinds import BIO_TAG, COMPLETE, EITHER, OUTSIDE, REJECT, SPAN, MarkKind
from ...annotation.questions import QuestionKind
from ...features import presets
from ...features.columns import FeatureSet
from ...features.tokens import Tokens
from ...problems import Grid, Problem, Skipped
from ...structures import Allowed, Decoding, SpanTags, Structure
from ...structures.sequence.span_tags import labels_of_tags, span_sets, span_tags
from ..askable import Askable
from ..base import Comparison, MarksByDoc, Stage
from ..constraints import MISALIGNED, Constraint, constrain
from ..counts import Counts
from ..findings import findings_by_doc
from ..tags import tag_marks
from .comparison import count_spans, span_verdicts
from .constraints import SpanConstraints
from .questions import BIO_TAG_QUESTION, SPAN_QUESTION, askable_spans
from .scoring import SpanScorer

REACH = 2  # any tag can follow any other with two free tokens between them


class SpanStage(Stage):
    """`default_label` is that of every span, in a corpus whose marks name none."""

    variables = "tokens"
    mark = SPAN
    mark_kinds: tuple[MarkKind, ...] = (SPAN, EITHER, REJECT, OUTSIDE, COMPLETE, BIO_TAG)
    question: QuestionKind = SPAN_QUESTION
    other_questions: tuple[QuestionKind, ...] = (SPAN_QUESTION, BIO_TAG_QUESTION)

    def __init__(
        self, name: str, findings: str, default_label: str, features: FeatureSet | None = None
    ) -> None:
        self.name, self.findings, self.default_labels = name, findings, (default_label,)
        self.features = features or FeatureSet(presets.ENTITIES)

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        labels: set[str] = set()
        for mark in marks:
            labels.update(labels_of_tags(mark.labels) if mark.kind == "tag" else mark.labels)
            for option in mark.options:
                labels.update(option.labels)
        return labels

    def structure(self, labels: Iterable[str]) -> SpanTags:
        return span_tags(tuple(sorted(labels)) or self.default_labels)

    def as_spans(self, marks: Sequence[Mark], grid: Grid) -> Sequence[Mark]:
        """The task's marks, in the kinds that chunks have."""
        return marks

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        tags = cast(SpanTags, structure)
        constraints: list[Constraint] = []
        skipped: list[Skipped] = []
        for doc, doc_marks in enumerate(marks):
            if doc_marks:
                grid, offset = tokens.grid(doc), int(tokens.offsets[doc])
                said = SpanConstraints(tags, grid, self.as_spans(doc_marks, grid), doc, offset)
                constraints += said.constraints
                skipped += said.skipped
        starts = _unit_starts(tokens, constraints, tags)
        mask = np.ones((len(tokens), len(tags.labels)), dtype=bool)
        free = Allowed(np.diff(starts, append=len(tokens)), mask)
        allowed, overridden = constrain(tags, free, constraints, tokens.docs, REACH)
        allowed = replace(allowed, asked=_asked(tokens, marks))
        anchors = np.arange(len(tokens))[:, None]
        return Problem(self.name, tags, tokens, anchors, allowed, skipped=skipped + overridden)

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """Where spans have labels, a list's span without one only suggests that it is a span:
        an untyped list holds other terms too.
        """
        tags = cast(SpanTags, structure)
        if tags.classes == self.default_labels:
            return self.encode(tokens, marks, tags)
        firm = [[mark for mark in given if not is_suggestion(mark)] for given in marks]
        problem = self.encode(tokens, firm, tags)
        skipped = list(problem.skipped)
        for doc in (doc for doc, given in enumerate(marks) if len(given) > len(firm[doc])):
            grid, mask = tokens.grid(doc), problem.evidence.mask[tokens.rows(doc)]
            near = [grid.touched(m.start, m.end) for m in firm[doc] if m.kind in ("either", "tag")]
            for mark in filter(is_suggestion, marks[doc]):
                if not (rows := grid.exactly(mark.start, mark.end)):
                    skipped.append(Skipped(doc, mark, MISALIGNED))
                elif mask[rows].all() and not any(
                    other.start <= rows.stop and rows.start <= other.stop for other in near
                ):
                    mask[rows] = False
                    for row, inside in zip(rows, span_sets(tags, len(rows), ())):
                        mask[row, [0, *inside]] = True
        return replace(problem, skipped=skipped)

    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> MarksByDoc:
        tags = cast(SpanTags, problem.structure)
        firsts, lasts = tags.spans(decoding.labels)
        names = [(name,) if self.mark is SPAN else () for name in tags.column_classes]
        return findings_by_doc(
            self.mark.name,
            tokens,
            (problem.anchors[firsts, 0], problem.anchors[lasts, 0]),
            names,
            decoding.labels[firsts],
            decoding.probabilities[lasts],
            problem.doc_limits(firsts),
        )

    def askable(
        self, kind: QuestionKind, problem: Problem, marginals: np.ndarray, has_model: bool
    ) -> Askable:
        return askable_spans(kind, problem, marginals, has_model)

    def scorer(self, gold: Problem) -> Callable[[np.ndarray], Counts]:
        return SpanScorer(cast(SpanTags, gold.structure), gold.evidence)

    def comparison(self, name: str) -> Comparison:
        count, verdicts = partial(count_spans, self), partial(span_verdicts, self)
        return Comparison(name, self.findings, self, count, verdicts, has_merit=self.mark is SPAN)

    def masked(self, problem: Problem, mask: np.ndarray, gold: MarksByDoc) -> list[list[Mark]]:
        return tag_marks(problem, mask)

    def advice(self, gold: Problem) -> str | None:
        mask = gold.evidence.likeliest()
        if (mask[:, 0] & ~mask.all(axis=1)).any():
            return None
        return (
            f"No mark says that a token is outside all {self.findings}, so the model will put "
            "every token in one. Annotate some sentences completely, or mark some tokens as O."
        )


def is_suggestion(mark: Mark) -> bool:
    return not mark.labels and mark.kind == "span" and mark.source == "list"


def _asked(tokens: Tokens, marks: MarksByDoc) -> np.ndarray | None:
    """The tokens of answers, and all those of a Doc with no other marks."""
    asked = None
    for doc, given in enumerate(marks):
        if answers := given and [mark for mark in given if mark.is_chosen_answer]:
            asked = np.zeros(len(tokens), dtype=bool) if asked is None else asked
            flags, grid = asked[tokens.rows(doc)], tokens.grid(doc)
            flags[:] = len(answers) == len(given)
            for mark in answers:
                flags[grid.touched(mark.start, mark.end)] = True
    return asked


def _unit_starts(tokens: Tokens, constraints: Sequence[Constraint], tags: SpanTags) -> np.ndarray:
    """A unit is a sentence, except that a mark across a sentence boundary joins two."""
    opens = tokens.opens_sentence.copy()
    if opens.sum() > np.count_nonzero(np.diff(tokens.offsets)):
        opening = frozenset(np.flatnonzero(tags.first).tolist())
        for constraint in constraints:
            continues = bool(constraint.label_sets) and opening.isdisjoint(constraint.label_sets[0])
            opens[constraint.start + (not continues) : constraint.end] = False
        opens[tokens.offsets[tokens.offsets < len(tokens)]] = True
    return np.flatnonzero(opens)

"""Questions about spans: whether a run of tokens is one, or which BIO tag a token has."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ...annotation import Mark, label_set
from ...annotation.kinds import BIO_TAG, SPAN
from ...annotation.questions import Edges, Question, QuestionKind, SentenceQuestion, SpanQuestion
from ...problems import Problem
from ...structures import SpanTags
from ..askable import Askable, each_variable, summed

_NEIGHBOUR = 0.8  # of a tag's worth is left when the one beside it is asked first
_UNLOCKING = 0.3  # the worth of confirming a predicate or event, which allows later questions

SPAN_QUESTION = SpanQuestion(
    "span", SPAN, "Is {here} one span, and with which label?", "Is {here} one {label}?"
)


def sentence_question(findings: str) -> SentenceQuestion:
    return SentenceQuestion("sentence", SPAN, f"Which {findings} does this sentence hold?")


class BioTagQuestion(QuestionKind):
    """An answer that gives edges makes a span of it."""

    about_span = True

    def choices(self, labels: Sequence[str]) -> tuple[str, ...]:
        return ("O", *(f"{prefix}-{label}" for label in labels for prefix in "BI"))

    def accept(self, question: Question, labels: tuple[str, ...], spans: Sequence[Edges]) -> Mark:
        if spans:
            names = [label[2:] if _is_bio(label) else label for label in labels if label != "O"]
            return SPAN_QUESTION.accept(question, label_set(names), spans)
        # A bare label does not say where its span begins.
        tags = [label if _is_bio(label) else f"B-{label}|I-{label}" for label in labels]
        return super().accept(question, label_set(tags), spans)

    def nothing(self, question: Question) -> Mark:
        return SPAN_QUESTION.nothing(question)


BIO_TAG_QUESTION = BioTagQuestion(
    "tag", BIO_TAG, "Which tag has {here}?", "Is {here} tagged {label}?"
)


def _is_bio(label: str) -> bool:
    return label == "O" or label[:2] in ("B-", "I-")


def askable_spans(
    kind: QuestionKind, problem: Problem, marginals: np.ndarray, has_model: bool
) -> Askable:
    """A model proposes its likeliest spans. Without one, each token is a question."""
    tags, by_token = cast(SpanTags, problem.structure), each_variable(problem, marginals, has_model)
    if not isinstance(kind, SpanQuestion):
        return by_token._replace(worth=_after_neighbours(by_token.worth))
    names, chances = summed(marginals, tags.column_classes)
    worth, rows, spans = by_token.worth, by_token.rows, None
    if has_model and len(worth):
        firsts = _span_starts(tags, marginals)
        lasts = np.append(firsts[1:], len(worth)) - 1
        worth = np.maximum.reduceat(worth, firsts)
        chances = np.add.reduceat(chances, firsts) / (lasts - firsts + 1)[:, None]
        worth += kind.unlocks * (worth >= 0) * _UNLOCKING * chances[:, -1]
        rows, spans = rows[firsts], np.maximum.reduceat(1 - marginals[:, 0], firsts).clip(0, 1)
        rows[:, 1] = problem.anchors[lasts, 0]
    elif not kind.mark.link:  # chance alone should not ask whether a comma is one
        worth[problem.tokens.is_punctuation[rows[:, 0]]] = -1
    return Askable(names, chances, worth, rows, spans=spans)


def _after_neighbours(worth: np.ndarray) -> np.ndarray:
    """Doubts about tags that touch are mostly one doubt, which the first answer settles."""
    padded = np.pad(worth, 1)
    return np.where((padded[:-2] >= worth) | (padded[2:] > worth), worth * _NEIGHBOUR, worth)


def _span_starts(tags: SpanTags, marginals: np.ndarray) -> np.ndarray:
    """Divide the variables into the likeliest spans, however unlikely it is that there are any."""
    inside, continues = marginals[:, 1:].sum(axis=1), marginals @ ~tags.opens
    return np.flatnonzero(continues <= np.maximum(inside, np.roll(inside, 1)) / 2)

"""Whether marks say where spans are not, as well as where they are."""

from typing import NamedTuple, cast

import numpy as np

from ..objectives.unlabelled import OF_ANSWERS
from ..problems import Problem
from ..structures import Allowed, Scores, Selection, SpanTags

Searched = SpanTags | Selection  # the structures in which most variables hold nothing

# Of the known tokens. Chunks, which leave the fewest tokens outside, leave 13%.
LEAST_SCATTERED = 0.02
# Of the marked spans. Hiding tokens at random leaves this many whole only if it hides very few.
MOSTLY_WHOLE = 0.9
_LESS_THAN_ANY_WEIGHT = 1e-3
_ENOUGH_OUTSIDE = 1.0  # words, for each token in a span
_BARELY_OUTSIDE = (
    0.1  # tokens, for each in a span. With fewer, the plain loss finds spans everywhere.
)


class MarkedSpans(NamedTuple):
    """The first and last variables of spans, and their tags."""

    firsts: np.ndarray
    lasts: np.ndarray
    path: np.ndarray


def marked_spans(tags: Searched, gold: Allowed) -> MarkedSpans:
    """The spans that are left if whatever may be outside is."""
    scores = np.zeros(gold.mask.shape)
    scores[:, 0] = 1.0 if gold.log_weights is None else _LESS_THAN_ANY_WEIGHT
    path = tags.best(Scores(scores), gold)
    return MarkedSpans(*tags.spans(path), path)


def lone_insides(tags: Searched, mask: np.ndarray) -> np.ndarray:
    """bool (n_variables,): known to continue a span whose earlier token is not marked."""
    return ~(mask @ tags.opens) & np.roll(mask[:, 0], 1)


def tags_by_label(tags: Searched) -> np.ndarray:
    """bool (n_tags, n_span_labels)."""
    return np.array(tags.column_classes)[:, None] == np.array(tags.classes)


class SpanEvidence(NamedTuple):
    """span_only: the labels whose marks cannot be learned from without a view of unmarked text.
    one_sided: whether those marks come with next to none on tokens outside spans.
    complete: bool (n_variables,), the tokens of passages that leave nothing open for those labels.
    asked: bool (n_variables,), the tokens that were left aside as answers.
    of_answers: none were, since the answers themselves are on spans only.
    """

    span_only: tuple[str, ...]
    one_sided: bool
    complete: np.ndarray
    asked: np.ndarray
    of_answers: bool = False

    def assumed(self, value: float) -> dict[str, float]:
        """For `SpanOnlyLikelihood.assuming`, with this value for each label."""
        return dict.fromkeys(self.span_only, value) | ({OF_ANSWERS: 0.0} if self.of_answers else {})


def weigh_evidence(problem: Problem) -> SpanEvidence:
    """Answers to chosen questions are mostly about spans, and yet nobody searched the text around
    them. So only the other marks are judged, and only while they hold more of the spans.
    """
    gold, asked = problem.evidence, problem.evidence.was_asked()
    if not asked.any():
        return _weigh(problem, asked)
    firsts, _, path = marked_spans(cast(Searched, problem.structure), gold)
    outside = ~gold.likeliest()[:, 1:].any(axis=1)
    if outside.sum() < _BARELY_OUTSIDE * (path > 0).sum() and 2 * asked[firsts].sum() > len(firsts):
        return _weigh(problem, np.zeros_like(asked))._replace(of_answers=True)
    evidence = _weigh(problem, asked)
    if asked[firsts].sum() >= (~asked & ~evidence.complete)[firsts].sum():
        return evidence._replace(span_only=(), one_sided=False)
    return evidence


def _weigh(problem: Problem, asked: np.ndarray) -> SpanEvidence:
    """Complete passages are left aside: they do not stop the others from filling with spans."""
    tags, gold, rows = cast(Searched, problem.structure), problem.evidence, problem.anchors[:, 0]
    mask = gold.likeliest()
    if not (mask[:, 0] & mask[:, 1:].any(axis=1)).any():
        return SpanEvidence((), False, np.ones(len(gold.mask), dtype=bool), asked)
    passages = np.append(0, np.diff(problem.tokens.passages[rows]) != 0).cumsum()
    punctuation = problem.tokens.is_punctuation[rows]
    may_be_outside = mask[:, :1]
    may_be = mask @ tags_by_label(tags)
    undecided = may_be & may_be_outside
    partial = np.zeros((len(passages) + 1, len(tags.classes)), dtype=bool)
    variables, labels = np.nonzero(undecided)
    partial[passages[variables], labels] = True
    is_partial = partial[passages]
    partial = is_partial & ~asked[:, None]

    firsts, lasts, path = marked_spans(tags, gold)
    in_span = (path > 0)[:, None] & partial
    outside = partial & may_be_outside & ~may_be
    n_known = (in_span | outside).sum(axis=0)
    scattered = outside | (partial & lone_insides(tags, mask)[:, None])
    one_sided = scattered.sum(axis=0) < LEAST_SCATTERED * n_known
    # Whole spans, and here and there an outside mark, are no fair sample of the tokens either.
    continuing = (tags.possible(gold) & mask) @ ~tags.last
    whole = ~continuing[lasts][partial[firsts].any(axis=1)]
    selective = (whole.sum() > MOSTLY_WHOLE * len(whole)) & (2 * n_known < partial.sum(axis=0))
    # Marks from other tools' questions often say that a word is outside, which suffices.
    selective &= outside[~punctuation].sum(axis=0) < _ENOUGH_OUTSIDE * in_span.sum(axis=0)
    span_only = (in_span & may_be).any(axis=0) & (one_sided | selective)
    return SpanEvidence(
        tuple(label for label, flag in zip(tags.classes, span_only) if flag),
        bool(span_only.any() and one_sided[span_only].all()),
        # A passage of nothing but marked spans, such as a title, only looks complete.
        ~is_partial[:, span_only].any(axis=1) & np.isin(passages, passages[may_be_outside[:, 0]]),
        asked,
    )

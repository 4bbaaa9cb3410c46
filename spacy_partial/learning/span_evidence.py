"""Whether marks say where spans are not, as well as where they are."""

from typing import NamedTuple, cast

import numpy as np

from ..problems import Problem
from ..structures import Allowed, Scores, SpanTags

# Of the known tokens. Chunks, which leave the fewest tokens outside, leave 13%.
LEAST_SCATTERED = 0.02
# Of the marked spans. Hiding tokens at random leaves this many whole only if it hides very few.
MOSTLY_WHOLE = 0.9
_ENOUGH_OUTSIDE = 1.0  # words, for each token in a span


class MarkedSpans(NamedTuple):
    """The first and last variables of spans, and their tags."""

    firsts: np.ndarray
    lasts: np.ndarray
    path: np.ndarray


def marked_spans(tags: SpanTags, gold: Allowed) -> MarkedSpans:
    """The spans that are left if whatever may be outside is."""
    scores = np.zeros(gold.mask.shape)
    scores[:, 0] = 1.0
    path = tags.best(Scores(scores), gold)
    return MarkedSpans(*tags.spans(path), path)


def lone_insides(tags: SpanTags, mask: np.ndarray) -> np.ndarray:
    """bool (n_variables,): known to continue a span whose earlier token is not marked."""
    return ~(mask @ tags.opens) & np.roll(mask[:, 0], 1)


def tags_by_label(tags: SpanTags) -> np.ndarray:
    """bool (n_tags, n_span_labels)."""
    return np.array(tags.column_classes)[:, None] == np.array(tags.classes)


class SpanEvidence(NamedTuple):
    """span_only: the labels whose marks cannot be learned from without a view of unmarked text.
    one_sided: whether those marks come with next to none on tokens outside spans.
    complete: bool (n_variables,), the tokens of passages that leave nothing open for those labels.
    """

    span_only: tuple[str, ...]
    one_sided: bool
    complete: np.ndarray


def weigh_evidence(problem: Problem) -> SpanEvidence:
    """Complete passages are left aside: they do not stop the others from filling with spans."""
    tags, gold, rows = cast(SpanTags, problem.structure), problem.evidence, problem.anchors[:, 0]
    if not (gold.mask[:, 0] & gold.mask[:, 1:].any(axis=1)).any():
        return SpanEvidence((), False, np.ones(len(gold.mask), dtype=bool))
    passages = problem.tokens.opens_passage[rows].cumsum()
    punctuation = problem.tokens.is_punctuation[rows]
    may_be_outside = gold.mask[:, :1]
    may_be = gold.mask @ tags_by_label(tags)
    undecided = may_be & may_be_outside
    partial = np.zeros((len(passages) + 1, len(tags.classes)), dtype=bool)
    variables, labels = np.nonzero(undecided)
    partial[passages[variables], labels] = True
    partial = partial[passages]

    firsts, lasts, path = marked_spans(tags, gold)
    in_span = (path > 0)[:, None] & partial
    outside = partial & may_be_outside & ~may_be
    n_known = (in_span | outside).sum(axis=0)
    scattered = outside | (partial & lone_insides(tags, gold.mask)[:, None])
    one_sided = scattered.sum(axis=0) < LEAST_SCATTERED * n_known
    # Whole spans, and here and there an outside mark, are no fair sample of the tokens either.
    continuing = tags.possible(gold) @ ~tags.last
    whole = ~continuing[lasts][partial[firsts].any(axis=1)]
    selective = (whole.sum() > MOSTLY_WHOLE * len(whole)) & (2 * n_known < partial.sum(axis=0))
    # Answers to a model's questions often say that a word is outside, which suffices.
    selective &= outside[~punctuation].sum(axis=0) < _ENOUGH_OUTSIDE * in_span.sum(axis=0)
    span_only = (in_span & may_be).any(axis=0) & (one_sided | selective)
    return SpanEvidence(
        tuple(label for label, flag in zip(tags.classes, span_only) if flag),
        bool(span_only.any() and one_sided[span_only].all()),
        # A passage of nothing but marked spans, such as a title, only looks complete.
        ~partial[:, span_only].any(axis=1) & np.isin(passages, passages[may_be_outside[:, 0]]),
    )

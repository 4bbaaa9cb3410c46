"""Losses for positive-only marks, which say nothing of where spans are not.

Both read a selection, or a chain whose first label is O, as `Chain.from_tags` makes from span tags.
Until they are told what to assume, they are the marginal likelihood.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

import numpy as np

from ..errors import InputError
from ..structures import Allowed, Chain, Scores, Structure
from .marginal import MarginalLikelihood

_RUNNING_ON = -5.0  # nats for a marked span that goes on into unmarked text
_NUDGE = 1e-3  # nats, for the finite difference that stands for a covariance
OF_ANSWERS = "_"  # no label has this name


class SpanOnlyLikelihood(MarginalLikelihood):
    """`assumed` has a number for each label that is marked on spans only. It does not hold where
    the evidence was asked for, unless it also has the key `OF_ANSWERS`.
    """

    assumed: Mapping[str, float] = {}

    @property
    def reads_unmarked(self) -> bool:  # type: ignore[override]
        return bool(self.assumed)

    def assuming(self, assumed: Mapping[str, float]) -> Self:
        told = copy.copy(self)
        told.assumed = assumed
        return told

    def _searched(self, allowed: Allowed) -> np.ndarray:
        """bool (n_variables,): where the assumption holds."""
        return ~allowed.was_asked() | (OF_ANSWERS in self.assumed)


class PositiveUnlabelled(SpanOnlyLikelihood):
    """Each span is taken to be marked with probability `rate`, so an unmarked one costs
    `-log(1 - rate)`. None chooses it on held-out marks.
    """

    def __init__(self, l2: float = 0.0, rate: float | None = None) -> None:
        super().__init__(l2)
        if rate is not None and not 0 <= rate < 1:
            raise InputError(
                f"The rate of marking is {rate}. Give a share from 0 up to 1, such as 0.25, or "
                "null to have it chosen."
            )
        self.rate = rate

    def _given_marks(self, structure: Structure, scores: Scores, allowed: Allowed) -> Scores:
        if not self.assumed:
            return scores
        mask = allowed.likeliest()
        chain, unmarked = cast(Chain, structure), mask[:, 0] & self._searched(allowed)
        names = np.array(_classes(chain))
        rates = np.array([self.assumed.get(name, 0.0) for name in names])
        labels = scores.labels + np.outer(unmarked, np.log1p(-rates) * chain.opens)
        # Where some of a label's tags are ruled out, a mark has spoken of it.
        partly = np.flatnonzero(unmarked & ~mask.all(axis=1))
        spoken_of = ~mask[partly] @ (names[:, None] == names)
        labels[partly] = np.where(spoken_of, scores.labels[partly], labels[partly])
        # A column file's `B-X _` does not say where the span ends, but its writer meant there.
        after_mark = np.flatnonzero(~mask[:-1, 0] & unmarked[1:]) + 1
        labels[after_mark] += _RUNNING_ON * (~chain.opens & (rates > 0))
        return scores._replace(labels=labels)


class ExpectedEntityRatio(SpanOnlyLikelihood):
    """Effland and Collins (2021): a hinge on the share of a batch's tokens that are expected to be
    in spans. `ratio` of None takes it from complete passages, or else is 0.15.
    """

    def __init__(
        self, l2: float = 0.0, ratio: float | None = None, margin: float = 0.02, weight: float = 0.3
    ) -> None:
        super().__init__(l2)
        if not (0 < (0.5 if ratio is None else ratio) < 1 and 0 <= margin < 1 and weight > 0):
            raise InputError(
                f"The entity ratio got ratio={ratio}, margin={margin} and weight={weight}. Give "
                "shares between 0 and 1, such as 0.15 and 0.02, and a positive weight."
            )
        self.ratio, self.margin, self.weight = ratio, margin, weight

    def __call__(
        self, structure: Structure, scores: Scores, allowed: Allowed
    ) -> tuple[float, Scores]:
        loss, gradient = super().__call__(structure, scores, allowed)
        searched = self._searched(allowed)
        if not self.assumed or not searched.any():
            return loss, gradient
        counted = np.outer(searched, [name in self.assumed for name in _classes(structure)])

        def expectations(nudge: float) -> Any:
            nudged = scores._replace(labels=scores.labels + nudge * counted)
            return structure.sum(nudged, allowed.unconstrained()).marginals

        # The expected count's gradient is its covariance with each feature: how fast the
        # marginals move when the counted tags' scores do.
        above, below = expectations(_NUDGE), expectations(-_NUDGE)
        n_tokens = int(searched.sum())
        ratio = float((above.labels + below.labels)[counted].sum()) / 2 / n_tokens
        gap = ratio - sum(self.assumed.values())
        if abs(gap) <= self.margin:
            return loss, gradient
        slope = np.sign(gap) * self.weight / (2 * _NUDGE)
        moved = [g + slope * (a - b) for g, a, b in zip(gradient, above, below) if g is not None]
        return loss + self.weight * n_tokens * (abs(gap) - self.margin), Scores(*moved)


def _classes(structure: Structure) -> Sequence[str]:
    """The label that each column is counted under."""
    if structure.outside is None:  # a plain chain of tags
        return [tag[2:] for tag in structure.labels]
    return structure.column_classes

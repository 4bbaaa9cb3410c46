"""What a comparison of predictions with marks found, and that comparison for labels."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from ..learning.span_evidence import LEAST_SCATTERED, MOSTLY_WHOLE
from ..structures import Allowed


class Verdict(NamedTuple):
    """`outcome` is right, wrong or unjudged for a prediction, and missed for gold not found."""

    doc: int
    start: int
    end: int
    labels: tuple[str, ...]
    outcome: str
    link: tuple[int, int] | None = None


@dataclass(frozen=True)
class Counts:
    """`right` and `wrong` count the predictions that the marks decide, out of `predicted`.
    `gold` counts what the marks say must be found. `known` counts the variables that something
    is said about, and `agreeing` those of them whose predicted label fits it.

    For spans, `marked` counts those that are left if whatever may be outside is, `matched` those of
    them that were predicted, and `scattered` the known variables that marks on spans do not give.
    """

    right: int = 0
    wrong: int = 0
    predicted: int = 0
    gold: int = 0
    agreeing: int = 0
    known: int = 0
    variables: int = 0
    marked: int = 0
    matched: int = 0
    scattered: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(astuple(self), astuple(other))))

    @property
    def f(self) -> float:
        return _share(2 * self.right, self.right + self.wrong + self.gold)

    @property
    def on_spans_only(self) -> bool:
        """Whether the marks say where spans are, and hardly ever where there are none."""
        return self.known < self.variables and self.scattered < LEAST_SCATTERED * self.known

    @property
    def merit(self) -> float:
        """What chooses a checkpoint. Marks on spans refute hardly any prediction, so F1 would
        favour tagging everything. This is the geometric mean of precision and recall instead, with
        unmarked predictions as wrong: missing marks scale it by one factor for every model (Lee and
        Liu 2003). Where tokens were hidden at random, F1 is fair, and agreement steadies it.
        """
        at_random = self.scattered >= LEAST_SCATTERED * self.known
        if at_random and self.gold <= MOSTLY_WHOLE * self.marked:
            return (self.f + _share(self.agreeing, self.known)) / 2
        return _share(self.matched**2, self.marked * self.predicted) ** 0.5

    def scores(self, prefix: str) -> dict[str, float]:
        judged = self.right + self.wrong
        return {
            f"{prefix}_f": self.f,
            f"{prefix}_p": _share(self.right, judged),
            f"{prefix}_r": _share(self.right, self.gold),
            f"{prefix}_coverage": _share(judged, self.predicted),
            f"{prefix}_acc": _share(self.agreeing, self.known),
            f"{prefix}_known": _share(self.known, self.variables),
        }


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def label_scorer(gold: Allowed, nothing: int | None) -> Callable[[np.ndarray], Counts]:
    """`count_links`, for a label on each variable."""
    said = {
        variable: frozenset() if row.all() else frozenset(np.flatnonzero(row).tolist())
        for variable, row in enumerate(gold.mask)
    }
    return lambda labels: count_links(said, dict(enumerate(labels.tolist())), nothing)


def label_sets(said: Iterable[tuple[tuple, Sequence[str]]]) -> dict[tuple, frozenset[str]]:
    """Each link's labels, where marks are listed by falling precedence. Empty means unknown."""
    sets: dict[tuple, frozenset[str]] = {}
    for link, labels in said:
        earlier = sets.get(link, frozenset())
        sets[link] = earlier.intersection(labels) or earlier or frozenset(labels)
    return sets


def count_links(
    gold: Mapping, predicted: Mapping, nothing: object = None, impossible: Iterable = ()
) -> Counts:
    """Compare a label for each predicted link with a label set for each gold one.

    A label in the set is right. `nothing` is the label that means no link. Of the predicted links
    that are not gold, only those in `impossible` are wrong.
    """
    known = {link: labels for link, labels in gold.items() if labels}
    found = {link: label for link, label in predicted.items() if label != nothing}
    right = {link for link, label in found.items() if label in known.get(link, ())}
    return Counts(
        right=len(right),
        wrong=len((found.keys() & {*known, *impossible}) - right),
        predicted=len(found),
        gold=sum(nothing not in labels or link in right for link, labels in known.items()),
        agreeing=sum(predicted.get(link, nothing) in labels for link, labels in known.items()),
        known=len(known),
        variables=len(gold),
    )


def link_verdicts(
    gold: Mapping, predicted: Mapping, nothing: object = None, impossible: Iterable = ()
) -> Iterator[tuple[Any, tuple[str, ...], str]]:
    """What `count_links` counts: each link, with its labels and the outcome of a `Verdict`."""
    refuted = set(impossible)
    for link, label in predicted.items():
        if label != nothing:
            labels = gold.get(link, ())
            otherwise = "wrong" if labels or link in refuted else "unjudged"
            yield link, (label,), "right" if label in labels else otherwise
    for link, labels in gold.items():
        if labels and nothing not in labels and predicted.get(link) not in labels:
            yield link, tuple(sorted(labels)), "missed"

"""What a comparison of predictions with marks found."""

from dataclasses import astuple, dataclass
from typing import NamedTuple

from ..learning.span_evidence import LEAST_SCATTERED, MOSTLY_WHOLE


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

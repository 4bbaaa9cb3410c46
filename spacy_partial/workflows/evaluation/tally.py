"""Gathering all that one comparison finds in a corpus, and scoring groups of it with intervals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.kinds import WORD
from ...annotation.origin import origin_of
from ...errors import listing, quote
from ...features.tokens import Tokens
from ...stages import Comparison, Counts, MarksByDoc, Stage
from ...stages.counts import Verdict
from ...stages.skipped import in_context

ENOUGH_DOCUMENTS = 30  # to resample them. With fewer, sentences are resampled
SEVERAL = "several"  # the group of a missed mark that has a label set
RESAMPLES = 1_000
LEAST_UNITS = 5  # to resample
_MOST_UNITS = 2_000  # more are pooled, which leaves the spread of their sum as it is
_OUTCOMES = {"right": 0, "wrong": 1, "missed": 2, "unjudged": 3}


class Mistake(NamedTuple):
    """One error: a wrong prediction, a missed mark, or one in place of the other."""

    kind: str
    line: str


class Tally:
    """`verdicts` count their Docs through the whole corpus.

    knows: whether a name was marked in training, if the component can tell.
    rejections: whether to count the rejected spans, and those that are predicted all the same.
    """

    def __init__(
        self, comparison: Comparison, knows: Callable[[str], bool | None], rejections: bool
    ) -> None:
        self.comparison, self._knows, self._rejections = comparison, knows, rejections
        self.counts = Counts()
        self.references: list[Doc] = []
        self.verdicts: list[Verdict] = []
        self.rejected: Counter[str] = Counter()  # by label, with SEVERAL for a set or for any
        self.still_predicted: Counter[str] = Counter()
        self.sources: Counter[str] = Counter()

    def add(
        self, references: Sequence[Doc], gold: MarksByDoc, found: MarksByDoc, labels: Sequence[str]
    ) -> None:
        compared, offset = (references, gold, found, labels), len(self.references)
        self.counts += self.comparison.counts(*compared)
        verdicts = self.comparison.verdicts(*compared)
        self.verdicts += (verdict._replace(doc=verdict.doc + offset) for verdict in verdicts)
        self.references += references
        for marked, predicted in zip(gold, found):
            self.sources.update(mark.source for mark in marked)
            if self._rejections and (rejections := {m for m in marked if m.kind == "reject"}):
                self._count_rejections(rejections, predicted)

    def units(self) -> tuple[np.ndarray, int, str]:
        """The unit of resampling that each verdict lies in, their number, and their name."""
        docs = np.array([verdict.doc for verdict in self.verdicts], dtype=np.int64)
        if len(self.references) >= ENOUGH_DOCUMENTS:
            return docs, len(self.references), "documents"
        tokens = Tokens(self.references)
        stride = int(tokens.ends.max(initial=0)) + 1
        openers = np.flatnonzero(tokens.opens_passage)
        starts = tokens.owners(openers) * stride + tokens.starts[openers]
        positions = docs * stride + [(v.link or (v.start,))[0] for v in self.verdicts]
        sentences = np.maximum(np.searchsorted(starts, positions, "right") - 1, 0)
        return sentences, len(starts), "sentences"

    def labels(self) -> list[str]:
        return [v.labels[0] if len(v.labels) == 1 else SEVERAL for v in self.verdicts]

    def seen(self) -> list[str] | None:
        """For each verdict, "seen" or "unseen"."""
        if self._knows("") is None:
            return None
        texts = [doc.text for doc in self.references]
        known = (self._knows(texts[v.doc][v.start : v.end]) for v in self.verdicts)
        return ["seen" if flag else "unseen" for flag in known]

    def mistakes(self) -> list[Mistake]:
        """In the order of the corpus."""
        by_doc = defaultdict(list)
        for verdict in self.verdicts:
            if verdict.outcome in ("wrong", "missed"):
                by_doc[verdict.doc].append(verdict)
        mistakes = []
        for doc, verdicts in by_doc.items():
            text, origin = self.references[doc].text, origin_of(self.references[doc])
            for kind, run in _paired(verdicts):
                shown = _describe(run, text, self.comparison.stage)
                context = in_context(text, min(v.start for v in run), max(v.end for v in run))
                mistakes.append(Mistake(kind, f"  {origin}, {kind}: {shown}\n      {context}"))
        return mistakes

    def _count_rejections(self, rejections: set[Mark], predicted: Sequence[Mark]) -> None:
        labels: dict[tuple, set[str]] = defaultdict(set)
        for mark in predicted:
            labels[mark.start, mark.end, mark.link].update(mark.labels or [""])
        for mark in rejections:
            there = labels.get((mark.start, mark.end, mark.link), set())
            label = mark.labels[0] if len(mark.labels) == 1 else SEVERAL
            self.rejected[label] += 1
            self.still_predicted[label] += bool(there.intersection(mark.labels or there))


def _paired(verdicts: Sequence[Verdict]) -> list[tuple[str, list[Verdict]]]:
    """Errors that overlap are one mistake."""
    runs: list[list[Verdict]] = []
    end = 0
    for verdict in sorted(verdicts, key=lambda v: (v.link or (), v.start, v.end)):
        if not runs or verdict.link != runs[-1][0].link or verdict.start >= end:
            runs.append([])
            end = 0
        runs[-1].append(verdict)
        end = max(end, verdict.end)
    return [(_kind(run), sorted(run, key=lambda v: v.outcome == "missed")) for run in runs]


def _kind(run: Sequence[Verdict]) -> str:
    outcomes = {verdict.outcome for verdict in run}
    if len(outcomes) == 1:
        return "missed" if "missed" in outcomes else "spurious"
    return "wrong label" if len({verdict[1:3] for verdict in run}) == 1 else "wrong edges"


def _describe(mistake: Sequence[Verdict], text: str, stage: Stage) -> str:
    def quoted(verdict: Verdict) -> str:
        shown = quote(text[verdict.start : verdict.end])
        joint = "to" if stage.mark.pairs else "for"
        return f"{shown} {joint} {quote(text[slice(*verdict.link)])}" if verdict.link else shown

    one_stretch = len(set(map(quoted, mistake))) == 1
    sides = defaultdict(list)
    for verdict in mistake:
        label = "" if stage.mark is WORD else "|".join(verdict.labels)
        side = "marked" if verdict.outcome == "missed" else "predicted"
        sides[side].append(label if one_stretch else f"{label} {quoted(verdict)}".strip())
    claims = [f"{side} {listing(said, 4)}".strip() for side, said in sides.items()]
    return f"{quoted(mistake[0])}: {', '.join(claims)}" if one_stretch else "; ".join(claims)


class Estimate(NamedTuple):
    """The interval holds 95% of the resampled scores. There is none for very few units."""

    value: float
    interval: tuple[float, float] | None


class Group(NamedTuple):
    """`gold` counts what had to be found. `scores` has those of p, r and f that are defined."""

    gold: int
    scores: dict[str, Estimate]


def by_group(
    groups: Sequence[str], outcomes: Sequence[str], units: np.ndarray, n_units: int
) -> dict[str, Group]:
    """Each verdict has a group, an outcome and a unit. Units are resampled whole, and seeded."""
    numbers = {name: k for k, name in enumerate(sorted(set(groups)))}
    n_units = min(n_units, _MOST_UNITS)
    counts = np.zeros((n_units, len(numbers), len(_OUTCOMES)))
    cells = [numbers[group] for group in groups], [_OUTCOMES[outcome] for outcome in outcomes]
    np.add.at(counts, (units % _MOST_UNITS, *np.array(cells, dtype=np.int64)), 1)
    totals = counts.sum(axis=0)
    values, resampled = _scores(totals), None
    if n_units >= LEAST_UNITS:
        draws = np.random.default_rng(0).multinomial(n_units, [1 / n_units] * n_units, RESAMPLES)
        resampled = _scores(np.tensordot(draws.astype(float), counts, 1))

    def estimate(key: str, k: int) -> Estimate:
        if resampled is None:
            return Estimate(float(values[key][k]), None)
        # A resample that lacks a rare label says nothing about it.
        low, high = np.nanquantile(resampled[key][:, k], [0.025, 0.975]).tolist()
        return Estimate(float(values[key][k]), (low, high))

    return {
        name: Group(
            int(totals[k, 0] + totals[k, 2]),
            {key: estimate(key, k) for key in values if not np.isnan(values[key][k])},
        )
        for name, k in numbers.items()
    }


def _scores(counts: np.ndarray) -> dict[str, np.ndarray]:
    right, wrong, missed, _ = np.moveaxis(counts, -1, 0)
    with np.errstate(invalid="ignore"):
        return {
            "p": right / (right + wrong),
            "r": right / (right + missed),
            "f": 2 * right / (2 * right + wrong + missed),
        }

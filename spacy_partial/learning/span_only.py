"""Deciding what a loss assumes of unmarked text, for a corpus with marks on spans only."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from ..errors import listing
from ..features.strings import Strings
from ..objectives import ExpectedEntityRatio, Objective, PositiveUnlabelled, SpanOnlyLikelihood
from ..problems import Problem
from ..progress import progress
from ..structures import Allowed, Pairing
from .learner import Learner
from .span_evidence import Searched, SpanEvidence, marked_spans, tags_by_label, weigh_evidence

RATES = (0.35, 0.2, 0.12, 0.07, 0.04, 0.025, 0.015, 0.008, 0.004, 0.002)
MOST_TOKENS = 200_000  # that trials train on
_BLOCK = 400  # tokens that are held out together, since neighbours share names
_FEWEST_HELD_OUT = 20  # marks
_BY_STRING = 0.7  # of a marked string's other occurrences are marked, if a list did the marking
_AS_GOOD, _PAST_THE_PEAK = 0.98, 0.85  # of the best merit
_USUAL_RATIO = 0.15  # Effland and Collins's


Fit = Callable[[Problem, Objective], Learner]


class Assumption(NamedTuple):
    """`values` is for `SpanOnlyLikelihood.assuming`. `message` says it in words."""

    values: dict[str, float]
    message: str


def assume(
    objective: SpanOnlyLikelihood, problem: Problem, trials: Callable[[], tuple[Problem, Fit]]
) -> Assumption | None:
    """None if the problem's marks need no assumption.

    `trials` is called if a rate must be chosen. It gives the problem with a model's inputs, and a
    way to fit that model.
    """
    tags, gold, evidence = (
        cast(Searched, problem.structure),
        problem.evidence,
        weigh_evidence(problem),
    )
    if not (labels := evidence.span_only):
        return None
    findings = "relations" if isinstance(tags, Pairing) else "spans"
    noticed = f"The marks for {listing(labels, 30)} are positive-only."
    if isinstance(objective, ExpectedEntityRatio):
        ratio, origin = _ratio(objective.ratio, tags, gold, evidence)
        return Assumption(
            evidence.assumed(ratio / len(labels)),
            f"{noticed} Training expects {ratio:.1%} of the tokens in such spans ({origin}).",
        )
    rate, origin = getattr(objective, "rate", None), "as the config says"
    if rate is None:
        rate, origin = _RateSearch(*trials(), evidence).choose()
    if not rate:
        return Assumption({}, f"{noticed} Unmarked text stays unknown ({origin}).")
    return Assumption(
        evidence.assumed(rate),
        f"{noticed} Training penalises {findings} in unmarked text, with a marking rate of "
        f"{rate:.2g} ({origin}). A lower objective.rate in the config finds more "
        f"{findings}.",
    )


def _ratio(
    given: float | None, tags: Searched, gold: Allowed, evidence: SpanEvidence
) -> tuple[float, str]:
    if given is not None:
        return given, "as the config says"
    counted = tags_by_label(tags) @ np.isin(tags.classes, evidence.span_only)
    firsts, _, path = marked_spans(tags, gold)
    if evidence.complete[firsts].sum() < _FEWEST_HELD_OUT:
        return _USUAL_RATIO, "a guess: set ratio, or annotate some passages completely"
    return float(counted[path[evidence.complete]].mean()), "as in the complete passages"


class _RateSearch:
    """Fits on part of a corpus, rated by how well they find the marks on the rest."""

    def __init__(self, problem: Problem, fit: Fit, evidence: SpanEvidence) -> None:
        tags = self._tags = cast(Searched, problem.structure)
        self._problem, self._fit, self._evidence = problem, fit, evidence
        gold, words = problem.evidence, problem.tokens.words
        self._strings, self._rows = Strings(words), problem.anchors[:, 0]
        self._last_rows = problem.anchors.max(axis=1)
        self._counted = tags_by_label(tags) @ np.isin(tags.classes, evidence.span_only)
        self._complete = evidence.complete
        firsts, lasts = self._spans(marked_spans(tags, gold).path)
        self._marked = firsts, lasts
        self._ends = np.full(len(problem), -1)
        self._ends[firsts] = lasts

        starts = gold.starts[:-1]
        blocks = np.append(self._rows, len(words))[starts] // _BLOCK
        self._held_units = blocks % 4 == 3
        if self._complete[firsts].sum() < len(firsts) / 4:  # too few to spend on fitting
            self._held_units |= np.append(self._complete, False)[starts]
        self._held = np.repeat(self._held_units, gold.lengths)
        share = MOST_TOKENS / len(words)
        self._fitted_units = ~self._held_units & (blocks * 0.618 % 1 < share)

        self._is_seen = np.ones(len(words), dtype=bool)
        self._is_seen[self._rows[self._held]] = False
        firsts, lasts = self._rows[firsts], self._last_rows[lasts]
        strings = self._strings.of(firsts, lasts)
        _, one, n_marked = np.unique(strings, return_index=True, return_counts=True)
        n_present = self._strings.occurrences(firsts[one], lasts[one], np.ones_like(self._is_seen))
        # Capped, since a common word that is once a name would outweigh all the others.
        n_others = np.minimum(n_present, 4 * n_marked + 4) - 1
        self._by_string = n_marked @ ((n_marked - 1) / np.maximum(n_others, 1)) > _BY_STRING * (
            n_marked @ (n_others > 0)
        )

    def choose(self) -> tuple[float, str]:
        firsts, _ = self._marked
        # What trials choose on corpora with a span in twenty tokens.
        guess = float(
            np.clip(5 * (~self._complete[firsts]).sum() / self._problem.n_places, 0.002, 0.35)
        )
        n_held = int(self._held[firsts].sum())
        if n_held < _FEWEST_HELD_OUT or not self._fitted_units.any():
            return guess, "a guess, since too few marks could be held out"
        # A fit over an encoder costs more, and its accuracy changes slowly near the best rate.
        inputs = self._problem.inputs
        grid = RATES[1::2] if inputs.vectors or inputs.docs else RATES
        rates, merits = [rate for rate in grid if rate < 10 * guess], []
        for rate in progress(rates, "Marking rates tried"):
            merits.append(self._merit(rate))
            if len(merits) > 3 and max(merits[-2:]) < _PAST_THE_PEAK * max(merits) and rate < guess:
                break
        smoothed = np.convolve(np.pad(merits, 1, "edge"), [0.25, 0.5, 0.25], "valid")
        # New strings show nothing of the unlisted ones in training, which a low rate recovers.
        good = smoothed >= (_AS_GOOD if self._by_string else 1.0) * smoothed.max()
        rate = min(np.array(rates[: len(merits)])[good].tolist()) if smoothed.any() else guess
        return rate, f"chosen on {n_held:,} held-out marks"

    def _merit(self, rate: float) -> float:
        """The geometric mean of precision and recall, up to a factor (Lee and Liu 2003)."""
        problem = self._problem
        objective = PositiveUnlabelled().assuming(self._evidence.assumed(rate))
        learner = self._fit(problem.take(np.flatnonzero(self._fitted_units)), objective)
        held = problem.take(np.flatnonzero(self._held_units))
        path = np.zeros(len(self._held), dtype=np.int64)
        path[self._held] = learner.best(held.unconstrained())
        mask, (firsts, lasts) = problem.evidence.likeliest(), self._spans(path)
        fits = mask[firsts, path[firsts]]
        right = fits & (self._ends[firsts] == lasts)
        # A mark that only suggests a span neither confirms nor refutes it.
        suggested = fits & mask[firsts, 0] & ~mask[firsts][:, self._counted].all(axis=1)
        found = firsts[~suggested], lasts[~suggested], right[~suggested]
        marked = [side[self._held[self._marked[0]]] for side in self._marked]
        merits, weights = zip(
            *(self._merit_within(found, marked, whole) for whole in (False, True))
        )
        return float(np.prod(np.power(merits, np.array(weights) / max(sum(weights), 1))))

    def _merit_within(self, found: tuple, marked: list, complete: bool) -> tuple[float, int]:
        """The merit in the complete passages or in the others, and the weight that it deserves."""
        sizes = []
        for firsts, lasts in (found[0][found[2]], found[1][found[2]]), found[:2], marked:
            here = self._complete[firsts] == complete
            firsts, lasts = firsts[here], lasts[here]
            if self._by_string and not complete:
                # Finding a listed name again shows nothing, and nor does passing over an unlisted
                # one that training saw unmarked. Only new strings are a fair sample.
                firsts, lasts = self._rows[firsts], self._last_rows[lasts]
                new = self._strings.occurrences(firsts, lasts, self._is_seen) == 0
                firsts = np.unique(self._strings.of(firsts[new], lasts[new]))
            sizes.append(len(firsts))
        n_right, n_found, n_marked = sizes
        # Where precision can be seen, a span tells several times as much.
        return n_right / max(n_found * n_marked, 1) ** 0.5, n_marked * (3 if complete else 1)

    def _spans(self, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        firsts, lasts = self._tags.spans(path)
        counted = self._counted[path[firsts]] & ~self._evidence.asked[firsts]
        return firsts[counted], lasts[counted]

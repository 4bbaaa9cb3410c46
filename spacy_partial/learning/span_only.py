"""Deciding what a loss assumes of unmarked text, for a corpus with marks on spans only."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from .. import defaults
from ..errors import listing
from ..models import SparseModel
from ..objectives import ExpectedEntityRatio, PositiveUnlabelled, SpanOnlyLikelihood
from ..progress import progress
from ..structures import Allowed, Structure
from ..tasks import TASKS, Encoded, Tokens
from ..tasks.spans.evidence import Evidence, marked_spans, tags_by_label, weigh_evidence
from ..tasks.spans.tags import SpanTags
from .learner import Batch, Learner
from .strings import Strings

RATES = (0.35, 0.2, 0.12, 0.07, 0.04, 0.025, 0.015, 0.008, 0.004, 0.002)
MOST_TOKENS = 200_000  # that trials train on
_BLOCK = 400  # tokens that are held out together, since neighbours share names
_FEWEST_HELD_OUT = 20  # marks
_BY_STRING = 0.7  # of a marked string's other occurrences are marked, if a list did the marking
_AS_GOOD, _PAST_THE_PEAK = 0.98, 0.85  # of the best merit
_USUAL_RATIO = 0.15  # Effland and Collins's


class Assumption(NamedTuple):
    """`values` is for `SpanOnlyLikelihood.assuming`. `message` says it in words."""

    values: dict[str, float]
    message: str


def _trial_model(task: str) -> SparseModel:
    """It reads words alone: before training, no encoder or earlier component has run."""
    rate, dropout = defaults.LEARN_RATE[task], defaults.WORD_DROPOUT.get(task, 0.0)
    return SparseModel(["words"], rate, defaults.MAX_ROWS, dropout)


def assume(
    objective: SpanOnlyLikelihood,
    task: str,
    structure: Structure,
    parts: Sequence[tuple[Tokens, Encoded]],
) -> Assumption | None:
    """None if the marks on these parts of a corpus need no assumption."""
    tags, gold = cast(SpanTags, structure), Allowed.join([part.allowed for _, part in parts])
    evidence = weigh_evidence(tags, gold, [tokens for tokens, _ in parts])
    if not (labels := evidence.span_only):
        return None
    noticed = f"The marks for {listing(labels, 30)} are on spans only."
    if isinstance(objective, ExpectedEntityRatio):
        ratio, origin = _ratio(objective.ratio, tags, gold, evidence)
        return Assumption(
            dict.fromkeys(labels, ratio / len(labels)),
            f"{noticed} Training expects {ratio:.1%} of the tokens in such spans ({origin}).",
        )
    rate, origin = getattr(objective, "rate", None), "as the config says"
    if rate is None:
        stage = TASKS[task].stages[0]
        columns = _trial_model(task).columns(stage)
        corpus = Batch.join(
            [Batch(stage.inputs(*part, columns), part[1].allowed) for part in parts]
        )
        rate, origin = _Trials(task, tags, corpus, evidence).choose()
    if not rate:
        return Assumption({}, f"{noticed} Unmarked text stays unknown ({origin}).")
    return Assumption(
        dict.fromkeys(labels, rate),
        f"{noticed} Training takes unmarked text to hold fewer such spans, by the rate "
        f"{rate:.2g} ({origin}). That is a weight, and not the share that you marked.",
    )


def _ratio(
    given: float | None, tags: SpanTags, gold: Allowed, evidence: Evidence
) -> tuple[float, str]:
    if given is not None:
        return given, "as the config says"
    counted = tags_by_label(tags) @ np.isin(tags.span_labels, evidence.span_only)
    firsts, _, path = marked_spans(tags, gold)
    if evidence.complete[firsts].sum() < _FEWEST_HELD_OUT:
        return _USUAL_RATIO, "a guess: set ratio, or annotate some passages completely"
    return float(counted[path[evidence.complete]].mean()), "as in the complete passages"


class _Trials:
    """Fits on part of a corpus, judged by how well they find the marks on the rest."""

    def __init__(self, task: str, tags: SpanTags, corpus: Batch, evidence: Evidence) -> None:
        self._task, self._tags, self._corpus, self._evidence = task, tags, corpus, evidence
        self._stage, gold = TASKS[task].stages[0], corpus.allowed
        words = corpus.inputs.columns[:, _trial_model(task).columns(self._stage).index("lower")]
        self._strings = Strings(words)
        self._counted = tags_by_label(tags) @ np.isin(tags.span_labels, evidence.span_only)
        self._complete = evidence.complete
        firsts, lasts = self._spans(marked_spans(tags, gold).path)
        self._marked = firsts, lasts
        self._ends = np.full(len(words), -1)
        self._ends[firsts] = lasts

        starts = gold.starts[:-1]
        blocks = starts // _BLOCK
        self._held_units = blocks % 4 == 3
        if self._complete[firsts].sum() < len(firsts) / 4:  # too few to spend on fitting
            self._held_units |= np.append(self._complete, False)[starts]
        self._held = np.repeat(self._held_units, gold.lengths)
        share = MOST_TOKENS / len(words)
        self._fitted_units = ~self._held_units & (blocks * 0.618 % 1 < share)

        strings = self._strings.of(firsts, lasts)
        _, one, n_marked = np.unique(strings, return_index=True, return_counts=True)
        n_present = self._strings.occurrences(firsts[one], lasts[one], np.ones_like(self._held))
        # Capped, since a common word that is once a name would outweigh all the others.
        n_others = np.minimum(n_present, 4 * n_marked + 4) - 1
        self._by_string = n_marked @ ((n_marked - 1) / np.maximum(n_others, 1)) > _BY_STRING * (
            n_marked @ (n_others > 0)
        )

    def choose(self) -> tuple[float, str]:
        firsts, _ = self._marked
        # What trials choose on corpora with a span in twenty tokens.
        guess = float(np.clip(5 * (~self._complete[firsts]).sum() / len(self._held), 0.002, 0.35))
        n_held = int(self._held[firsts].sum())
        if n_held < _FEWEST_HELD_OUT or not self._fitted_units.any():
            return guess, "a guess, since too few marks could be held out"
        rates, merits = [rate for rate in RATES if rate < 10 * guess], []
        for rate in progress(rates, "Rates tried for unmarked text"):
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
        model, corpus = _trial_model(self._task), self._corpus
        model.start_stage(self._stage, self._tags)
        objective = PositiveUnlabelled().assuming(dict.fromkeys(self._evidence.span_only, rate))
        learner, fitted = Learner(self._tags, model, objective), np.flatnonzero(self._fitted_units)
        batch_size, rng = max(len(fitted) // 100, 16), np.random.default_rng(0)
        epochs = defaults.FEWER_EPOCHS.get(self._task, defaults.EPOCHS)
        learner.fit(corpus.take(fitted), epochs, batch_size, defaults.DROPOUT, rng)
        held = corpus.take(np.flatnonzero(self._held_units))
        path = np.zeros(len(self._held), dtype=np.int64)
        path[self._held] = learner.best(Batch(held.inputs, held.allowed.unconstrained()))

        mask, (firsts, lasts) = corpus.allowed.mask, self._spans(path)
        fits = mask[firsts, path[firsts]]
        right = fits & (self._ends[firsts] == lasts)
        # A mark that only suggests a span neither confirms nor refutes it.
        suggested = fits & mask[firsts, 0] & ~mask[firsts][:, self._counted].all(axis=1)
        found = firsts[~suggested], lasts[~suggested], right[~suggested]
        marked = [side[self._held[self._marked[0]]] for side in self._marked]
        merits, weights = zip(*(self._judge(found, marked, whole) for whole in (False, True)))
        return float(np.prod(np.power(merits, np.array(weights) / max(sum(weights), 1))))

    def _judge(self, found: tuple, marked: list, complete: bool) -> tuple[float, int]:
        """The merit in the complete passages or in the others, and the weight that it deserves."""
        sizes = []
        for firsts, lasts in (found[0][found[2]], found[1][found[2]]), found[:2], marked:
            here = self._complete[firsts] == complete
            firsts, lasts = firsts[here], lasts[here]
            if self._by_string and not complete:
                # Finding a listed name again shows nothing, and nor does passing over an unlisted
                # one that training saw unmarked. Only new strings are a fair sample.
                new = self._strings.occurrences(firsts, lasts, ~self._held) == 0
                firsts = np.unique(self._strings.of(firsts[new], lasts[new]))
            sizes.append(len(firsts))
        n_right, n_found, n_marked = sizes
        # Where precision can be seen, a span tells several times as much.
        return n_right / max(n_found * n_marked, 1) ** 0.5, n_marked * (3 if complete else 1)

    def _spans(self, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        firsts, lasts = self._tags.spans(path)
        counted = self._counted[path[firsts]]
        return firsts[counted], lasts[counted]

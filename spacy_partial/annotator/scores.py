"""Every round's score on today's dev set, and whether the last round paid."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from spacy.vocab import Vocab

from ..annotation import Mark
from ..formats.native.json_marks import mark_from_json
from ..stages import Counts
from ..tasks import get_task
from .store import Round, Store

FEWEST_PASSAGES = 5  # for a verdict
_RESAMPLES, _SURE = 500, 0.9  # a round paid if it gains in this share of the resamples

Dev = Mapping[int, Sequence[Mark]]
Predictions = Mapping[str, list[Any]]


def score_rounds(store: Store, rounds: Sequence[Round], dev: Dev) -> dict:
    """Scores are those on raw text, between 0 and 1."""
    comparison = get_task(store.task).comparisons[-1]
    points = [
        {"answers": answers, "seconds": seconds, "score": _counts(store, found, dev).f}
        for answers, seconds, found in (rounds if dev else ())
    ]
    verdict = None
    if len(points) > 1 and len(dev) >= FEWEST_PASSAGES:
        last_two = (counts_by_passage(store, each.predictions, dev) for each in rounds[-2:])
        verdict = estimate_gain(*last_two)
    measure = "accuracy" if comparison.measure == "acc" else "F1"
    return {
        "measure": f"{measure} of {comparison.description}",
        "rounds": len(rounds),
        "passages": len(dev),
        "points": points,
        "verdict": verdict,
    }


def counts_by_passage(store: Store, predictions: Predictions, dev: Dev) -> list[Counts]:
    return [_counts(store, predictions, {number: marks}) for number, marks in dev.items()]


def _counts(store: Store, predictions: Predictions, dev: Dev) -> Counts:
    comparison, vocab = get_task(store.task).comparisons[-1], Vocab()
    docs = [store.passage(number).as_doc(vocab, store.task) for number in dev]
    found = [[mark_from_json(m, "", store.task) for m in predictions[str(n)]] for n in dev]
    return comparison.counts(docs, list(dev.values()), found, store.setting("labels"))


def estimate_gain(before: Sequence[Counts], after: Sequence[Counts]) -> dict[str, Any]:
    """The gain, and its standard error when the dev passages are drawn again."""
    draws = np.random.default_rng(0).integers(len(before), size=(_RESAMPLES, len(before)))

    def resampled(counts: Sequence[Counts]) -> np.ndarray:
        parts = np.array([(2 * c.right, c.right + c.wrong + c.gold) for c in counts])[draws].sum(1)
        return parts[:, 0] / np.maximum(parts[:, 1], 1)

    gain = sum(after, Counts()).f - sum(before, Counts()).f
    gains = resampled(after) - resampled(before)
    paid = "no" if gain <= 0 else "yes" if np.mean(gains > 0) >= _SURE else "unclear"
    return {"gain": gain, "error": float(gains.std()), "paid": paid}

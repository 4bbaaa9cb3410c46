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

_FEWEST_PASSAGES = 5  # for a verdict
_RESAMPLES, _SURE = 500, 0.9  # a round paid if it gains in this share of the resamples


def score_rounds(store: Store, rounds: Sequence[Round], dev: Mapping[int, list[Mark]]) -> dict:
    """Scores are those on raw text, between 0 and 1."""
    comparison, labels = get_task(store.task).comparisons[-1], store.setting("labels")
    vocab = Vocab()
    docs = {number: store.passage(number).as_doc(vocab, store.task) for number in dev}

    def counts(of: Round, numbers: Sequence[int]) -> Counts:
        found = [
            [mark_from_json(m, "", store.task) for m in of.predictions[str(n)]] for n in numbers
        ]
        gold = [dev[number] for number in numbers]
        return comparison.counts([docs[number] for number in numbers], gold, found, labels)

    points = [
        {"answers": each.answers, "seconds": each.seconds, "score": counts(each, list(dev)).f}
        for each in (rounds if dev else ())
    ]
    verdict = None
    if len(points) > 1 and len(dev) >= _FEWEST_PASSAGES:
        verdict = estimate_gain(*([counts(each, [n]) for n in dev] for each in rounds[-2:]))
    measure = "accuracy" if comparison.measure == "acc" else "F1"
    return {
        "measure": f"{measure} of {comparison.description}",
        "rounds": len(rounds),
        "passages": len(dev),
        "points": points,
        "verdict": verdict,
    }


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

"""Every round's score on today's dev set, how unsure it is, and whether answers still help."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from spacy.vocab import Vocab

from ..formats.native.json_marks import mark_from_json
from ..stages import Counts
from .passages import TaskMark, of_task
from .store import Round, Store, to_json

FEWEST_FOR_ADVICE = 20  # dev passages
_LOOK_BACK = 3  # rounds. From one to the next, the score moves by luck too.
_RESAMPLES, _SURE = 500, 0.9  # answers paid if the score gains in this share of the resamples
_WORTH_GAINING = 0.02

Dev = Mapping[int, Sequence[TaskMark]]
Predictions = Mapping[str, list[Any]]


class Scorer:
    """For what the folder's last stage finds in raw text. Scores lie between 0 and 1."""

    def __init__(self, store: Store) -> None:
        self.store, self.task, self._vocab = store, store.tasks[-1], Vocab()
        self.comparison = next(
            (
                each
                for each in self.task.comparisons
                if each.stage is self.task.stages[-1] and not each.first_stage
            ),
            self.task.comparisons[-1],
        )
        self._counted: dict[tuple, Counts] = {}  # most rounds agree on most passages

    def by_passage(self, predictions: Predictions, dev: Dev) -> list[Counts]:
        return [
            self._counts(number, marks, predictions[str(number)]) for number, marks in dev.items()
        ]

    def report(self, rounds: Sequence[Round], dev: Dev) -> dict[str, Any]:
        counts = [self.by_passage(each.predictions, dev) for each in rounds] if dev else []
        points = []
        for (answers, seconds, _), each in zip(rounds, counts):
            score, (low, high) = sum(each, Counts()).f, _likely_range(each)
            points.append(
                {"answers": answers, "seconds": seconds, "score": score, "low": low, "high": high}
            )
        verdict = None
        if len(rounds) > _LOOK_BACK and len(dev) >= FEWEST_FOR_ADVICE and points[-1]["score"]:
            then, now = rounds[-1 - _LOOK_BACK], rounds[-1]
            verdict = {
                **estimate_gain(counts[-1 - _LOOK_BACK], counts[-1]),
                "rounds": _LOOK_BACK,
                "answers": now.answers - then.answers,
                "seconds": now.seconds - then.seconds,
            }
        is_accuracy, findings = self.comparison.measure == "acc", self.comparison.stage.findings
        return {
            "measure": f"{'accuracy' if is_accuracy else 'F1'} of {self.comparison.description}",
            "meaning": f"It is the share of the {findings} that the model gets right."
            if is_accuracy
            else f"It is F1, which joins two shares: of the {findings} that you marked, how many "
            "the model finds exactly, and of those that it finds, how many are right.",
            "rounds": len(rounds),
            "passages": len(dev),
            "points": points,
            "verdict": verdict,
        }

    def _counts(self, number: int, marks: Sequence[TaskMark], found: list[Any]) -> Counts:
        key, name = (number, tuple(marks), to_json(found)), self.task.name
        if key not in self._counted:
            passage = self.store.passage(number)
            gold = of_task(marks, name) + self.task.context(passage.as_doc(self._vocab, marks))
            predicted = [mark_from_json(mark, "", name) for mark in found]
            self._counted[key] = self.comparison.counts(
                [passage.as_doc(self._vocab)], [gold], [predicted], self.store.label_sets[name]
            )
        return self._counted[key]


def estimate_gain(before: Sequence[Counts], after: Sequence[Counts]) -> dict[str, Any]:
    """The gain, and its standard error when the dev passages are drawn again.

    Answers did not pay only if a gain worth having is ruled out.
    """
    gain = sum(after, Counts()).f - sum(before, Counts()).f
    gains = _resampled(after) - _resampled(before)
    is_flat = np.mean(gains < _WORTH_GAINING) >= _SURE
    paid = "yes" if np.mean(gains > 0) >= _SURE else "no" if is_flat else "unclear"
    return {"gain": gain, "error": float(gains.std()), "paid": paid}


def _likely_range(counts: Sequence[Counts]) -> tuple[float, float]:
    """A 95% interval. Were all of a few passages right, every resample would agree, so one that is
    all wrong and one that is all right are added.
    """
    total = sum(counts, Counts())
    size = max(round(total.gold / len(counts)), 1)
    padded = [*counts, Counts(wrong=size, gold=size), Counts(right=size, gold=size)]
    low, high = np.quantile(_resampled(padded), [0.025, 0.975]).tolist()
    return min(low, total.f), max(high, total.f)


def _resampled(counts: Sequence[Counts]) -> np.ndarray:
    """The scores on passages drawn again, which are the same draws for every round."""
    draws = np.random.default_rng(0).integers(len(counts), size=(_RESAMPLES, len(counts)))
    parts = np.array([(2 * c.right, c.right + c.wrong + c.gold) for c in counts])[draws].sum(1)
    return parts[:, 0] / np.maximum(parts[:, 1], 1)

"""Means, 95% intervals and tests over repeats. They leave out the test set's sampling error."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_SMOOTHING_WINDOW, _SMOOTHING_ORDER = 5, 2
_CLEAR = 2  # margins, by which a clear gain exceeds none


class Estimate(NamedTuple):
    """In F1 points. `margin` is NaN for a single repeat."""

    mean: float
    margin: float

    def supports(self, value: float) -> bool:
        """Whether it has the sign of this value, and its interval does not hold the other."""
        is_sure = not abs(self.mean) < self.margin
        return is_sure and bool(np.sign(round(value, 6)) == np.sign(round(self.mean, 6)))

    def text(self, sign: str = "") -> str:
        margin = "" if math.isnan(self.margin) else f" ± {self.margin:.2f}"
        return f"{self.mean:{sign}.2f}{margin}"


class Point(NamedTuple):
    """One budget. `p` is the two-sided Wilcoxon rank-sum test of the two schemes."""

    budget: float
    labels: int
    complete: Estimate
    espa: Estimate
    gain: Estimate
    p: float

    @property
    def stars(self) -> str:
        """`+` and `++` where ESPA is better at 5% and 1%; minus signs where it is worse."""
        return ("+" if self.gain.mean > 0 else "−") * ((self.p < 0.05) + (self.p < 0.01))


class Curves(NamedTuple):
    """`gain` is ESPA's mean gain over the budgets at which the schemes differ."""

    points: list[Point]
    gain: Estimate

    def smoothed(self, field: str) -> np.ndarray:
        """By a Savitzky-Golay filter, if there are enough budgets and they are evenly spaced."""
        from scipy.signal import savgol_filter

        means = np.array([getattr(point, field).mean for point in self.points])
        steps = np.diff([point.budget for point in self.points])
        if len(means) < _SMOOTHING_WINDOW or not np.allclose(steps, steps[0]):
            return means
        return savgol_filter(means, _SMOOTHING_WINDOW, _SMOOTHING_ORDER)

    def labels_saved(self) -> list[float | None]:
        """At each budget, how many fewer labels ESPA needs for complete annotation's F1.

        Read off the smoothed curves, made monotone. None where ESPA's curve lacks that F1, or
        where the gain that was measured at this budget does not bear the reading out.
        """
        complete, espa = (np.maximum.accumulate(self.smoothed(f)) for f in ("complete", "espa"))
        labels = np.array([point.labels for point in self.points])
        levels, first = np.unique(espa, return_index=True)
        saved = labels - np.interp(complete, levels, labels[first], left=np.nan, right=np.nan)
        return [
            float(value) if 0 < point.budget < 100 and point.gain.supports(value) else None
            for point, value in zip(self.points, saved)
        ]

    def answer(self) -> str:
        if all(point.budget in (0, 100) for point in self.points):
            return "No answer: at 0% and 100% both schemes buy the same labels. Add other budgets."
        mean, margin = self.gain
        winner = f"{'Partial' if mean > 0 else 'Complete'} annotation wins"
        if math.isnan(margin):
            verdict, luck = "One repeat cannot tell", "That may be luck, so raise --repeats"
        elif abs(mean) <= margin:
            verdict = "Too close to call"
            luck = "The repeats differ by too much to rule out luck"
        elif abs(mean) <= _CLEAR * margin:
            verdict, luck = f"{winner}, probably", "That is a little more than luck would explain"
        else:
            verdict, luck = f"{winner}, clearly", "That is far more than luck would explain"
        return (
            f"{verdict}. With the same number of labels, annotating parts of many examples scores "
            f"{self.gain.text('+')} F1 against annotating fewer of them completely. {luck}."
        )


def estimate(values: np.ndarray) -> Estimate:
    from scipy.special import stdtrit

    if len(values) < 2:
        return Estimate(float(values.mean()), np.nan)
    error = values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * error))


def compare(records: Sequence[dict[str, Any]], other_test: str | None = None) -> Curves:
    """The curves on the main test set, or on a further one."""
    from scipy.stats import ranksums

    def score(record: dict[str, Any]) -> float:
        return 100 * (record["other_f"][other_test] if other_test else record["f"])

    points, gains = [], {}
    for budget in sorted({record["budget"] for record in records}):
        runs = sorted((r for r in records if r["budget"] == budget), key=lambda r: r["repeat"])
        complete, espa = (
            np.array([score(run) for run in runs if run["scheme"] == scheme])
            for scheme in ("complete", "espa")
        )
        gains[budget] = espa - complete
        estimates = estimate(complete), estimate(espa), estimate(gains[budget])
        p = float(ranksums(espa, complete).pvalue)
        points.append(Point(budget, runs[0]["labels"], *estimates, p))
    differing = [gain for budget, gain in gains.items() if 0 < budget < 100] or list(gains.values())
    return Curves(points, estimate(np.mean(differing, axis=0)))

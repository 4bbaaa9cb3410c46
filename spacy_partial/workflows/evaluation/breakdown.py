"""Scores for groups of verdicts, such as a label's, with bootstrap intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

RESAMPLES = 1_000
LEAST_UNITS = 5  # to resample
_MOST_UNITS = 2_000  # more are pooled, which leaves the spread of their sum as it is
_OUTCOMES = {"right": 0, "wrong": 1, "missed": 2, "unjudged": 3}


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

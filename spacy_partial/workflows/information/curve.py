"""An I_k curve, what follows from it, and how it is printed and stored."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...files import write_text
from ...overwriting import json_with
from ...tables import right_aligned

MAX_TRIALS = 100_000
_MAX_ROWS = 50  # printed; the file has them all


class Measured(NamedTuple):
    """Values and their standard errors, which are zero if the curve is exact."""

    value: np.ndarray
    error: np.ndarray


@dataclass(frozen=True, eq=False)
class Curve:
    """The bits that the known labels of a structure give about all of it.

    subject, method: what was measured and how, for people.
    k: the number of known labels at each point, in even steps from none to all.
    trials: (n_trials, n_points), independent estimates of the curve. An exact curve has one.
    unit: for a corpus, what it is made of. `k` and the bits are then means over those units.
    """

    subject: str
    method: str
    k: np.ndarray
    trials: np.ndarray
    unit: str | None = None

    @property
    def exact(self) -> bool:
        return len(self.trials) == 1

    @property
    def shares(self) -> np.ndarray:
        """The per cent of the labels known at each point."""
        return np.linspace(0, 100, len(self.k))

    @property
    def bits(self) -> Measured:
        return self._measured(self.trials)

    @property
    def gains(self) -> Measured:
        """Bits per label, from each point to the next."""
        return self._measured(self._gains())

    @property
    def slope(self) -> Measured | None:
        """Of the least-squares line through the gains, against k. One gain has none."""
        if len(self.k) < 3:
            return None
        centred = self.k[1:] - self.k[1:].mean()
        return self._measured(self._gains() @ centred / (centred @ centred))

    @property
    def strength(self) -> Measured | None:
        """Minus the slope against k/d, on which structures of different sizes compare."""
        slope, size = self.slope, self.k[-1]
        return slope and Measured(0.0 - slope.value * size, slope.error * size)

    def _gains(self) -> np.ndarray:
        return np.diff(self.trials) / np.diff(self.k)

    def _measured(self, values: np.ndarray) -> Measured:
        # Steps within a trial are correlated, so every error comes from whole trials.
        spread = values.std(axis=0, ddof=0 if self.exact else 1)
        # Rounding hides the noise of floats, which would give a flat line a slope.
        mean, error = values.mean(axis=0), spread / np.sqrt(len(values))
        return Measured(mean.round(12) + 0.0, error.round(12))


def check_trials(trials: int) -> None:
    if not 2 <= trials <= MAX_TRIALS:
        raise InputError(
            f"--trials is {trials:,}. Give 2 to {MAX_TRIALS:,}: a standard error needs two."
        )


def describe(curve: Curve) -> list[str]:
    bits, gains, last = curve.bits, curve.gains, len(curve.k) - 1
    rows = [("known", "k", "I_k, bits", "gain per label")]
    for point in np.unique(np.linspace(0, last, _MAX_ROWS + 1).round().astype(int)):
        k = f"{curve.k[point]:.2f}" if curve.unit else str(point)
        gain = _shown(curve, gains, point - 1) if point else ""
        rows.append((f"{curve.shares[point]:.0f}%", k, _shown(curve, bits, point), gain))
    table = right_aligned(rows)
    if last > _MAX_ROWS:
        table.append(f"These are {len(rows) - 1} of {last + 1:,} rows. --output writes them all.")
    return [f"{curve.subject}.", curve.method, "", *table, "", describe_strength(curve)]


def describe_strength(curve: Curve) -> str:
    strength, slope = curve.strength, curve.slope
    if not (strength and slope):
        return "Strength: none, since a slope needs two variables."
    return (
        f"Strength: {_shown(curve, strength)} bits, the fall in the gain from no labels to all "
        f"(slope {_shown(curve, slope)} per label)."
    )


CURVE = json_with("a curve", "version", "bits", "gains")


def write_curve(curve: Curve, path: Path) -> None:
    record: dict[str, object] = {
        "version": 1,
        "subject": curve.subject,
        "method": curve.method,
        "exact": curve.exact,
        "trials": None if curve.exact else len(curve.trials),
        "unit": curve.unit,
        "k": curve.k.tolist(),
        "shares": curve.shares.tolist(),
    }
    for name in ("bits", "gains", "slope", "strength"):
        measured = getattr(curve, name)
        record[name] = measured and measured.value.tolist()
        record[f"{name}_standard_error"] = measured and measured.error.tolist()
    write_text(path, json.dumps(record, indent=2) + "\n")


def _shown(curve: Curve, measured: Measured, point: int | tuple[()] = ()) -> str:
    error = "" if curve.exact else f" ± {measured.error[point]:.4f}"
    return f"{measured.value[point]:.4f}{error}"

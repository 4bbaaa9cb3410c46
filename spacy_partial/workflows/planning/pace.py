"""The two costs of annotating: giving a label, and reading a token."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...files import read_text
from ...registry import get_task

FORMAT_VERSION = 1

_FEWEST_VISITS = 10


class Pace(NamedTuple):
    """In seconds. `source` says where the figures come from."""

    label: float
    token: float
    source: str = ""


def pace_for(task: str, pilot: Path | None, label: float | None, token: float | None) -> Pace:
    """What is given counts before the pilot, and that before the guess."""
    if label is not None and not 0 < label < math.inf:
        raise InputError(f"--label-seconds is {label:g}. Give a positive number, such as 2.5.")
    if token is not None and not 0 <= token < math.inf:
        raise InputError(f"--token-seconds is {token:g}. Give 0 or more, such as 0.25.")
    effort = get_task(task).effort
    guess = "a guess: measure yours with `annotate`, and give its folder as --pilot"
    pace = Pace(effort.label_seconds, effort.token_seconds, guess)
    if pilot:
        pace = _fitted(_visits(pilot), pace)
    if label is None and token is None:
        return pace
    source = "as given" if None not in (label, token) else f"one as given, one {pace.source}"
    return Pace(label or pace.label, pace.token if token is None else token, source)


def _visits(pilot: Path) -> np.ndarray:
    """A row for each visit to a passage: its answers, tokens and seconds."""
    path = pilot / "pace.json" if pilot.is_dir() else pilot
    remedy = "Give --pilot the folder of `spacy partial annotate`, after some minutes of answers."
    if not path.is_file():
        raise InputError(f"{path} does not exist. {remedy}")
    try:
        record = json.loads(read_text(path))
        if record["version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {record['version']}. Upgrade spacy_partial."
            )
        rows = [[visit[k] for k in ("answers", "tokens", "seconds")] for visit in record["visits"]]
        visits = np.array(rows, dtype=float).reshape(-1, 3)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        raise InputError(f"{path} is no record of a pace. {remedy}") from None
    if not (np.isfinite(visits) & (visits >= 0)).all():
        raise InputError(f"{path} holds a count or a time that is impossible. {remedy}")
    visits = visits[(visits[:, 0] > 0) & (visits[:, 2] > 0)]
    if len(visits) < _FEWEST_VISITS:
        raise InputError(
            f"{path} has times for {len(visits)} passages, and a pace needs {_FEWEST_VISITS}. "
            "Answer some more, or leave out --pilot."
        )
    return visits


def _fitted(visits: np.ndarray, guess: Pace) -> Pace:
    """Least squares. Where that cannot tell the two costs apart, they keep the guess's ratio."""
    work, seconds = visits[:, :2], visits[:, 2]
    source = f"from a pilot of {work[:, 0].sum():,.0f} answers in {seconds.sum() / 60:.1f} minutes"
    costs, residual, rank, _ = np.linalg.lstsq(work, seconds, rcond=None)
    if rank == 2:
        error = np.sqrt(residual[0] / (len(work) - 2) * np.linalg.inv(work.T @ work)[0, 0])
        if costs[0] > 2 * error + 1e-9:
            if costs[1] < 0:
                return Pace(float(seconds.sum() / work[:, 0].sum()), 0.0, source)
            return Pace(float(costs[0]), float(costs[1]), source)
    scale = float(seconds.sum() / (work @ guess[:2]).sum())
    source += ", which does not tell answering from reading, so their ratio is a guess"
    return Pace(guess.label * scale, guess.token * scale, source)

"""A table as it is saved: a bit for each weight, and a byte for most that are not zero.

Prediction rounds weights to multiples of a *grain*, so a loaded model gives the very same scores.
"""

from typing import Any

import numpy as np

_LARGE = -128  # stands for the next of the weights that a byte cannot hold
_ROWS_AT_ONCE = 4096  # or saving and loading would take several times the table's memory


def pack(state: dict[str, Any], grain: float) -> dict[str, Any]:
    """Rows that round to nothing are left out."""
    weights = state["weights"]
    starts = range(0, len(weights) or 1, _ROWS_AT_ONCE)
    parts = (_pack_rows(weights[start : start + _ROWS_AT_ONCE], grain) for start in starts)
    kept, nonzero, small, large = map(np.concatenate, zip(*parts))
    return {
        "keys": state["keys"][kept],
        "squares": state["squares"][kept],
        "nonzero": np.packbits(nonzero),
        "small": small,
        "large": large,
    }


def _pack_rows(weights: np.ndarray, grain: float) -> tuple[np.ndarray, ...]:
    grains = np.rint(weights * np.float32(1 / grain))
    nonzero = grains != 0
    kept, values = nonzero.any(axis=1), np.compress(nonzero.ravel(), grains)
    large = ~(np.abs(values) < -_LARGE)
    return kept, nonzero[kept], np.where(large, _LARGE, values).astype(np.int8), values[large]


def unpack(packed: dict[str, Any], n_labels: int) -> dict[str, Any]:
    """The weights are in grains, as int16 if they all fit."""
    fits = np.abs(packed["large"]).max(initial=0) <= np.iinfo(np.int16).max
    values = packed["small"].astype(np.int16 if fits else np.float32)
    values[packed["small"] == _LARGE] = packed["large"]
    weights = np.zeros(len(packed["keys"]) * n_labels, dtype=values.dtype)
    step, n_placed = 8 * _ROWS_AT_ONCE, 0
    for start in range(0, len(packed["nonzero"]), step):
        places = np.unpackbits(packed["nonzero"][start : start + step]).view(bool).nonzero()[0]
        weights[8 * start :][places] = values[n_placed : n_placed + len(places)]
        n_placed += len(places)
    if n_placed != len(values):
        raise IndexError("The weights and their places differ in number.")
    shape = (len(packed["keys"]), n_labels)
    return {"keys": packed["keys"], "squares": packed["squares"], "weights": weights.reshape(shape)}

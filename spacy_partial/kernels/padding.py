"""Matrices whose rows hold a whole number of the lanes that kernels work on."""

from typing import Any

import numpy as np

LANES = 8
_CACHE_LINE = 64


def padded_zeros(n_rows: int, n_columns: int, dtype: Any = np.float64) -> np.ndarray:
    """With `n_columns` rounded up. It begins on a cache line, so that a row touches few."""
    width = -(-n_columns // LANES) * LANES
    size = n_rows * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    start = -memory.__array_interface__["data"][0] % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(n_rows, width)


def padded(matrix: np.ndarray, filler: float = 0.0, dtype: Any = np.float64) -> np.ndarray:
    wider = padded_zeros(*matrix.shape, dtype)  # type: ignore[call-arg]
    wider[:, : matrix.shape[1]] = matrix
    if filler:
        wider[:, matrix.shape[1] :] = filler
    return wider

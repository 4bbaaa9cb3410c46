"""The one way in which kernels are compiled. Importing this module imports numba."""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered, so that they vectorise. Infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call. Kernels are serial, because OpenMP kills forked workers."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba has nowhere to write its cache
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel's inner loop, where a call would cost more than the work."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)

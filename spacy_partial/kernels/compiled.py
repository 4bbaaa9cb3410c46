"""The one way in which kernels are compiled. Importing this module imports numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Sums may be reordered, so that they vectorise. Infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
}


class _QuickCache(FunctionCache):
    """Loads machine code without first setting up the compiler, which imports SciPy and most of
    numba, and takes a third of a second. A kernel that must be compiled still sets it up.

    numba does not document this, so `tests/kernels/test_compiled.py` fails when it changes.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call. Kernels are serial, because OpenMP kills forked workers."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # numba has nowhere to write its cache
        compiled._cache = _QuickCache(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel's inner loop, where a call would cost more than the work."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)

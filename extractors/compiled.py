"""The one way that loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Reordering sums lets loops use vector instructions; approximate reciprocals would differ between CPUs.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "nnan", "ninf"},
}


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, free of the interpreter lock, and keep the result on disk where possible."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba found no writable folder: a read-only installation and home.
        return numba.njit(**_OPTIONS)(function)

"""The one way that loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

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


class _FirstCompilation(event.Listener):
    """Explains the wait, once. Loading a loop that is already on disk raises no event."""

    explained = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.explained and compilation.data["dispatcher"].py_func.__module__.startswith(_PACKAGES):
            self.explained = True
            logging.getLogger(__name__).info("Compiling for this processor; later runs will start sooner.")

    def on_end(self, compilation: event.Event) -> None:
        pass


_PACKAGES = ("extractors.", "featcomb_app.")
event.register("numba:compile", _FirstCompilation())

"""Hot loops. Numba compiles each on first use and keeps the machine code for later runs.

It notices a change only in a loop's own file, so a loop uses no constant or loop from another.
"""

import logging
import pickle
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numba
from numba.core import event

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Reordering sums lets loops use vector instructions; approximate reciprocals would differ between CPUs.
    "fastmath": {"reassoc", "contract", "nsz", "nnan", "ninf"},
}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as machine code that lets other threads run. It must never meet a NaN or an infinity."""
    dispatcher = _cached(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return dispatcher(*arguments)
        except (EOFError, pickle.UnpicklingError):  # A power cut has left a cache file empty or cut short.
            # This empties the loop's cache. A new dispatcher does it, as other threads may be running ours.
            _cached(function).recompile()
            return dispatcher(*arguments)

    return call


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """A loop that only the compiled loops of its own file call. It is cached as a part of them."""
    return numba.njit(function, **_OPTIONS)


def _cached(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # No folder can be written, so each run compiles for itself.
        return numba.njit(function, **_OPTIONS)


class _WaitExplainer(event.Listener):
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith(("extractors.", "featcomb_app.")):
            _explain_the_wait()

    def on_end(self, compilation: Any) -> None:
        pass


@cache
def _explain_the_wait() -> None:
    logging.getLogger(__name__).info("Compiling for this processor; later runs will start sooner.")


event.register("numba:compile", _WaitExplainer())

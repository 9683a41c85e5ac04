"""Calling a compiled loop with arrays and numbers."""

import ctypes
import inspect
import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from extractors.compiled import machine_code

_preparing = threading.Lock()


class Kind(NamedTuple):
    """What a loop is compiled for: an array or, with no dimensions, a number."""

    dtype: np.dtype
    dimensions: int = 0
    is_contiguous: bool = True


class Loop:
    """A function that returns an ``int`` or nothing, and runs free of the interpreter lock."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._versions: dict[tuple, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        key: tuple = tuple(
            [
                (one.dtype, one.ndim, one.flags.c_contiguous) if isinstance(one, np.ndarray) else (type(one),)
                for one in arguments
            ]
        )
        if (version := self._versions.get(key)) is None:
            with _preparing:
                kinds = [Kind(np.dtype(kind), *rest) for kind, *rest in key]
                version = self._versions[key] = self._versions.get(key) or self._prepare(kinds)
        return version(*arguments)

    def _prepare(self, kinds: list[Kind]) -> Callable[..., Any]:
        source = Path(inspect.getfile(self.function))
        shelf = machine_code.Shelf(source, self.function.__name__, repr(kinds))
        returns_int = self.function.__annotations__["return"] is int
        if (code := shelf.get()) is None:
            _explain_the_wait()
            from extractors.compiled.compiler import compile_loop

            code, stands_alone = compile_loop(self, kinds, returns_int)
            if stands_alone:
                shelf.put(code)
        parameters = [
            ctypes.py_object if kind.dimensions else np.ctypeslib.as_ctypes_type(kind.dtype) for kind in kinds
        ]
        return ctypes.CFUNCTYPE(ctypes.c_int64 if returns_int else None, *parameters)(machine_code.load(code))


@cache
def _explain_the_wait() -> None:
    logging.getLogger(__name__).info("Compiling for this processor; later runs will start sooner.")

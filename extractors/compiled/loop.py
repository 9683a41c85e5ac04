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
    """What a loop is compiled for. An array is passed as its address, its shape and perhaps its strides."""

    dtype: np.dtype
    dimensions: int = 0
    is_contiguous: bool = True

    @property
    def integers(self) -> int:
        return self.dimensions * (1 if self.is_contiguous else 2)

    def c_types(self) -> list[type]:
        if self.dimensions == 0:
            return [np.ctypeslib.as_ctypes_type(self.dtype)]
        return [ctypes.c_void_p, *[ctypes.c_ssize_t] * self.integers]


class Loop:
    """A function that returns an ``int`` or nothing, and runs free of the interpreter lock."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._versions: dict[tuple, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        kinds: list[tuple] = []
        values: list[Any] = []
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                is_contiguous = argument.flags.c_contiguous
                kinds.append((argument.dtype, argument.ndim, is_contiguous))
                values += (
                    argument.ctypes.data,
                    *argument.shape,
                    *(() if is_contiguous else argument.strides),
                )
            else:
                kinds.append((type(argument),))
                values.append(argument)
        if (key := tuple(kinds)) not in self._versions:
            with _preparing:
                if key not in self._versions:
                    self._versions[key] = self._prepare([Kind(np.dtype(kind), *rest) for kind, *rest in key])
        return self._versions[key](*values)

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
        parameters = [c_type for kind in kinds for c_type in kind.c_types()]
        return ctypes.CFUNCTYPE(ctypes.c_int64 if returns_int else None, *parameters)(machine_code.load(code))


@cache
def _explain_the_wait() -> None:
    logging.getLogger(__name__).info("Compiling for this processor; later runs will start sooner.")

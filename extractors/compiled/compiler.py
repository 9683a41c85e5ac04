"""A loop to object code, by Numba."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np

from extractors.compiled import machine_code
from extractors.compiled.loop import Kind, Loop

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    # Reordering sums lets loops use vector instructions; approximate reciprocals would differ between CPUs.
    "fastmath": {"reassoc", "contract", "nsz", "nnan", "ninf"},
}
_UNWRAPPED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
#: Where an array object keeps these, in words. NumPy's C interface fixes the layout of ``PyArrayObject``.
_DATA, _SHAPE, _STRIDES = (object.__basicsize__ // np.dtype(np.intp).itemsize + field for field in (0, 2, 3))
_NUMBAS_SYMBOLS = ("NRT_", "numba_", "Py", "_Py", "__svml")


def compile_loop(loop: Loop, kinds: list[Kind], returns_int: bool) -> tuple[bytes, bool]:
    """The code, and whether it runs in a process that has not started Numba."""
    array = numba.types.CPointer(numba.types.voidptr)
    parameters = [array if kind.dimensions else numba.from_dtype(kind.dtype) for kind in kinds]
    signature = (numba.int64 if returns_int else numba.void)(*parameters)
    compiled = numba.cfunc(signature, **_OPTIONS)(_entry(loop, kinds))
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = machine_code.ENTRY
    _drop_unreachable(module)
    needed = [one.name for one in (*module.functions, *module.global_variables) if one.is_declaration]
    stands_alone = not any(name.startswith(_NUMBAS_SYMBOLS) for name in needed)
    return machine_code.target_machine().emit_object(module), stands_alone


def _drop_unreachable(module: llvm.ModuleRef) -> None:
    """Numba's handling of exceptions and of array memory is dead code here, once LLVM sees it whole."""
    for function in module.functions:
        if not function.is_declaration and function.name != machine_code.ENTRY:
            function.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_ipsccp_pass()
    passes.add_simplify_cfg_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine_code.target_machine(), llvm.PipelineTuningOptions()))


def _entry(loop: Loop, kinds: list[Kind]) -> Callable[..., Any]:
    """A function of NumPy objects and numbers that calls the loop.

    Numba takes no function of a varying number of parameters from C, so this one is written out.
    """
    names = [f"value{number}" for number in range(len(kinds))]
    scope = {
        "loop": _jitted(loop),
        "carray": numba.carray,
        "as_strided": np.lib.stride_tricks.as_strided,
        "np": np,
    }
    return eval(f"lambda {', '.join(names)}: loop({', '.join(map(_argument, names, kinds))})", scope)


def _argument(name: str, kind: Kind) -> str:
    if not kind.dimensions:
        return name
    data = f"{name}[{_DATA}]"
    shape, strides = (
        "".join(
            f"carray({name}[{field}], {kind.dimensions}, np.intp)[{axis}], "
            for axis in range(kind.dimensions)
        )
        for field in (_SHAPE, _STRIDES)
    )
    if kind.is_contiguous:
        return f"carray({data}, ({shape}), np.{kind.dtype})"
    return f"as_strided(carray({data}, 1, np.{kind.dtype}), ({shape}), ({strides}))"


@cache
def _jitted(loop: Loop) -> Any:
    """The loop as Numba knows it, with the loops that it calls."""
    code, scope = loop.function.__code__, loop.function.__globals__
    called = {name: _jitted(scope[name]) for name in code.co_names if isinstance(scope.get(name), Loop)}
    return numba.njit(FunctionType(code, scope | called), **_OPTIONS, **_UNWRAPPED)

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
_INLINED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
_NUMBAS_SYMBOLS = ("NRT_", "numba_", "Py", "_Py", "__svml")


def compile_loop(loop: Loop, kinds: list[Kind], returns_int: bool) -> tuple[bytes, bool]:
    """The code, and whether it runs in a process that has not started Numba."""
    entry, parameters = _entry(loop, kinds)
    compiled = numba.cfunc((numba.int64 if returns_int else numba.void)(*parameters), **_OPTIONS)(entry)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = machine_code.ENTRY
    _drop_unreachable(module)
    needed = [one.name for one in (*module.functions, *module.global_variables) if one.is_declaration]
    return machine_code.target_machine().emit_object(module), not any(
        name.startswith(_NUMBAS_SYMBOLS) for name in needed
    )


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


def _entry(loop: Loop, kinds: list[Kind]) -> tuple[Callable[..., Any], list[Any]]:
    """A function of addresses and numbers that calls the loop, and the types of its parameters."""
    parameters, arguments = {}, []
    for number, kind in enumerate(kinds):
        name, element = f"value{number}", numba.from_dtype(kind.dtype)
        integers = [f"{name}_{at}" for at in range(kind.integers)]
        shape, strides = ", ".join(integers[: kind.dimensions]), ", ".join(integers[kind.dimensions :])
        parameters[name] = numba.types.CPointer(element) if kind.dimensions else element
        parameters |= dict.fromkeys(integers, numba.intp)
        if strides:
            arguments.append(f"as_strided(carray({name}, 1), ({shape},), ({strides},))")
        else:
            arguments.append(f"carray({name}, ({shape},))" if shape else name)
    # Numba takes no function of a varying number of parameters from C, so this one is written out.
    scope = {"loop": _jitted(loop), "carray": numba.carray, "as_strided": np.lib.stride_tricks.as_strided}
    return eval(f"lambda {', '.join(parameters)}: loop({', '.join(arguments)})", scope), [
        *parameters.values()
    ]


@cache
def _jitted(loop: Loop) -> Any:
    """The loop as Numba knows it, with the loops that it calls."""
    code, scope = loop.function.__code__, loop.function.__globals__
    called = {name: _jitted(scope[name]) for name in code.co_names if isinstance(scope.get(name), Loop)}
    return numba.njit(FunctionType(code, scope | called), **_OPTIONS, **_INLINED)

"""Factorisations that let other threads run: SciPy's own wrappers hold the interpreter lock."""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_lapack

from extractors.arrays import Floats
from extractors.compiled import compiled


def invert_factor(matrix: Floats, ridge: float) -> Floats:
    """Overwrite a symmetric matrix with the lower triangular ``R`` whose ``R.T @ R`` inverts it plus a ridge.

    The ridge grows as far as it must: distances that are not Euclidean can give an indefinite kernel.
    """
    if matrix.dtype != np.float32 or not matrix.flags.c_contiguous or matrix.shape != (len(matrix),) * 2:
        raise TypeError("The matrix must be square, contiguous and of single precision.")
    # LAPACK sees the transpose, whose upper triangle is our lower one.
    diagonal = matrix.diagonal().copy()
    np.fill_diagonal(matrix, diagonal + ridge)
    while not _run("spotrf", (b"U",), matrix):
        if not ridge < 1e30:
            raise np.linalg.LinAlgError("The kernel holds values that are not finite.")
        ridge *= 4
        matrix[:] = np.triu(matrix) + np.triu(matrix).T
        np.fill_diagonal(matrix, diagonal + ridge)
    _run("strtri", (b"U", b"N"), matrix)
    _clear_upper(matrix)
    return matrix


def _run(name: str, flags: tuple[bytes, ...], matrix: Floats) -> bool:
    side, status = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    _routine(name, len(flags))(*flags, side, matrix.ctypes.data, side, ctypes.byref(status))
    return status.value == 0


@cache
def _routine(name: str, flag_count: int) -> Any:
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_char_p] * flag_count, *[ctypes.c_void_p] * 4)
    capsule = cython_lapack.__pyx_capi__[name]
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return prototype(address_of(capsule, name_of(capsule)))


@compiled
def _clear_upper(matrix: Floats) -> None:
    for row in range(len(matrix)):
        for column in range(row + 1, len(matrix)):
            matrix[row, column] = 0

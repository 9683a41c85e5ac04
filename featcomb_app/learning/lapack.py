"""Factorisations that let other threads run: SciPy's own wrappers hold the interpreter lock."""

import ctypes
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 - Loaded now, so that limits on threads reach its BLAS.
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from extractors.compiled import compiled


def invert_factor(matrix: NDArray[np.float32], ridge: float) -> NDArray[np.float32]:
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


def _run(name: str, flags: tuple[bytes, ...], matrix: NDArray[np.float32]) -> bool:
    side, status = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    _routine(name, len(flags))(*flags, side, matrix.ctypes.data, side, ctypes.byref(status))
    return status.value == 0


@cache
def _routine(name: str, flag_count: int) -> Any:
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_char_p] * flag_count, *[ctypes.c_void_p] * 4)
    return prototype(get_cython_function_address("scipy.linalg.cython_lapack", name))


@compiled
def _clear_upper(matrix: NDArray[np.float32]) -> None:
    for row in range(len(matrix)):
        for column in range(row + 1, len(matrix)):
            matrix[row, column] = 0

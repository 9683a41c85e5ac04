"""Dot products between rows of bytes or floats."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled, subroutine
from featcomb_app.learning.blocks import blocks

#: Sums of this many products of bytes are exact in single precision, so every method gives one result.
_EXACT_RUN = 1024
#: For fewer rows than this, widening the bytes for BLAS costs more than it saves.
_FEW_ROWS = 64


def products(rows: NDArray, others: NDArray) -> Floats:
    """``rows @ others.T``."""
    if rows.shape[1] != others.shape[1]:
        raise ValueError(f"Rows have {rows.shape[1]} values, not {others.shape[1]}.")
    if rows.dtype != np.int8:
        return rows @ others.T
    result = np.zeros((len(rows), len(others)), np.float32)
    if len(rows) < _FEW_ROWS:
        _add_byte_products(rows, others, result)
        return result
    for run in blocks(rows.shape[1], _EXACT_RUN):
        wide = rows[:, run].astype(np.float32)
        result += wide @ (wide if others is rows else others[:, run].astype(np.float32)).T
    return result


def squared_lengths(rows: NDArray) -> Floats:
    if rows.dtype != np.int8:
        return np.einsum("ij,ij->i", rows, rows)
    result = np.zeros(len(rows), np.float32)
    _add_byte_squares(rows, result)
    return result


def inverse_lengths(squares: Floats) -> Floats:
    return np.reciprocal(np.sqrt(np.maximum(squares, np.float32(1e-12))))


@compiled
def _add_byte_products(rows: NDArray[np.int8], others: NDArray[np.int8], result: Floats) -> None:
    for j in range(len(others)):
        for i in range(len(rows)):
            for start in range(0, rows.shape[1], _EXACT_RUN):
                result[i, j] += _run_product(rows, i, others, j, start)


@compiled
def _add_byte_squares(rows: NDArray[np.int8], result: Floats) -> None:
    for i in range(len(rows)):
        for start in range(0, rows.shape[1], _EXACT_RUN):
            result[i] += _run_product(rows, i, rows, i, start)


@subroutine
def _run_product(rows: NDArray[np.int8], i: int, others: NDArray[np.int8], j: int, start: int) -> np.float32:
    total = np.int32(0)
    for k in range(np.uint64(start), np.uint64(min(start + _EXACT_RUN, rows.shape[1]))):
        total = np.int32(total + np.int32(np.int32(rows[i, k]) * np.int32(others[j, k])))
    return np.float32(total)

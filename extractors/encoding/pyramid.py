"""Spatial pyramids (Lazebnik, Schmid and Ponce 2006) over arrays of shape (..., side, side, bins)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from extractors.compiled import compiled


@compiled
def cell_numbers(positions: NDArray, side: int) -> NDArray[np.int32]:
    """The cell of a side x side grid, counted along its rows, that each position falls in."""
    cells = np.empty(len(positions), np.int32)
    for row in range(len(cells)):
        down, across = positions[row, 0] * np.float32(side), positions[row, 1] * np.float32(side)
        cells[row] = min(int(down), side - 1) * side + min(int(across), side - 1)
    return cells


def cell_edges(length: int, side: int) -> Indices:
    """The pixels at which ``side`` nearly equal cells start, then the end."""
    return np.arange(side + 1) * length // side


def levels(finest: NDArray, pool: np.ufunc | None) -> Iterator[NDArray]:
    """The finest level, then, if there is a way to pool, each coarser one down to the whole image."""
    level = finest
    yield level
    while pool is not None and level.shape[-2] > 1:
        level = pool(level[..., ::2, :, :], level[..., 1::2, :, :])
        level = pool(level[..., ::2, :], level[..., 1::2, :])
        yield level

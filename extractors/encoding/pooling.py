"""The codes of an image's descriptors, and their pooling into cells."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled

POOLINGS = ("sum", "max")


class Codes(NamedTuple):
    """One code a descriptor, zero outside a few runs of equal length."""

    starts: NDArray[np.int32]
    """`(N, runs)`: where each run begins in the code."""
    values: Floats
    """`(N, runs * length)`: the runs, end to end."""


Coder = Callable[[Floats, Floats, float], Codes]
"""Takes descriptors, words and the spread: the mean squared distance of descriptors to their nearest word."""


def pool(codes: Codes, cells: NDArray[np.int32], cell_count: int, *, width: int, pooling: str) -> Floats:
    """The sum, or the largest magnitude, of the codes in each cell: `(cell_count, width)`."""
    if pooling not in POOLINGS:
        raise ValueError(f"Unknown pooling {pooling!r}: choose from {', '.join(POOLINGS)}.")
    if len(cells) != len(codes.starts) or (len(cells) and not 0 <= cells.min() <= cells.max() < cell_count):
        raise ValueError(f"Each descriptor needs one cell, from 0 to {cell_count - 1}.")
    pooled = np.zeros((cell_count, width), dtype=np.float32)
    starts = np.ascontiguousarray(codes.starts, dtype=np.int32)
    values = np.ascontiguousarray(codes.values, dtype=np.float32)
    _accumulate(starts, values, np.ascontiguousarray(cells, dtype=np.int32), pooling == "max", pooled)
    return pooled


@compiled
def _accumulate(
    starts: NDArray[np.int32],
    values: Floats,
    cells: NDArray[np.int32],
    keep_largest: bool,
    pooled: Floats,
) -> None:
    length = values.shape[1] // starts.shape[1]
    for i in range(len(cells)):
        cell = cells[i]
        for run in range(starts.shape[1]):
            # Unsigned indices cannot wrap around, which lets long runs vectorise.
            source, target = np.uintp(run * length), np.uintp(starts[i, run])
            for offset in range(length):
                value = values[i, source + np.uintp(offset)]
                column = target + np.uintp(offset)
                so_far = pooled[cell, column]
                pooled[cell, column] = max(so_far, abs(value)) if keep_largest else so_far + value

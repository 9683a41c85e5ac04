"""Histograms of per-pixel codes."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Pixels
from extractors.compiled import compiled
from extractors.encoding.pyramid import cell_edges


def count_codes(codes: Pixels, side: int) -> Floats:
    """How often each of the 256 byte values occurs in each cell: shape (side, side, 256)."""
    counts = np.zeros((side, side, 256), np.int32)
    _count(codes, cell_edges(codes.shape[0], side), cell_edges(codes.shape[1], side), counts)
    return counts.astype(np.float32)


@compiled
def _count(codes: Pixels, rows: NDArray, columns: NDArray, counts: NDArray) -> None:
    for i in range(len(counts)):
        for y in range(rows[i], rows[i + 1]):
            for j in range(len(counts)):
                for x in range(np.uint64(columns[j]), np.uint64(columns[j + 1])):
                    counts[i, j, codes[y, x]] += 1

"""Short stand-ins for long vectors."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.compiled import compiled

SKETCH_LENGTH = 4096


@compiled
def add_to_sketches(rows: NDArray[np.int8], scales: Floats, salt: int, sketches: Floats) -> None:
    """Fold long rows into short ones under fixed random signs, which keeps their dot products on average."""
    length, width = rows.shape[1], sketches.shape[1]
    for row in range(len(rows)):
        scale = scales[row]
        for fold in range((length + width - 1) // width):
            start = fold * width
            part, first = rows[row, start:], np.uint32(salt + start)
            for index in range(min(width, length - start)):
                mixed = np.uint32(np.uint32(first + np.uint32(index)) * np.uint32(0x9E3779B1))
                mixed = np.uint32(np.uint32(mixed ^ (mixed >> np.uint32(15))) * np.uint32(0x85EBCA6B))
                sketches[row, index] += np.float32(part[index]) * (
                    scale if mixed >> np.uint32(31) else -scale
                )


@compiled
def add_by_class(sketches: NDArray[np.int8], scales: Floats, labels: Indices, sums: Floats) -> None:
    for row in range(len(sketches)):
        scale, total = scales[row], sums[labels[row]]
        for index in range(sketches.shape[1]):
            total[index] += scale * np.float32(sketches[row, index])

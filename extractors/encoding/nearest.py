"""Distances from descriptors to the words of a vocabulary, and the nearest of them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.encoding.tall import tall_product

_CHUNK_VALUES = 1 << 17
_WORDS_PER_SCAN = 64
_FAR = 1e37
_LARGEST_INT32 = 2**31 - 1


def nearest_words(descriptors: Floats, words: Floats, count: int) -> tuple[NDArray[np.int32], Floats]:
    """The indices of the `count` nearest of `(M, D)` words to `(N, D)` descriptors, and their distances.

    Both are `(N, min(count, M))`, nearest first. Distances are Euclidean; of equal ones, the first word wins.
    """
    indices = np.empty((len(descriptors), min(count, len(words))), dtype=np.int32)
    squares = np.empty(indices.shape, dtype=np.float32)
    for rows, chunk in _padded_chunks(descriptors, words):
        # Non-negative floats sort as their bits do, and a minimum of integers vectorises.
        _select_smallest(chunk.view(np.int32), len(words), indices[rows], squares[rows].view(np.int32))
    return indices, np.sqrt(squares, out=squares)


def squared_distances(descriptors: Floats, words: Floats) -> Floats:
    """All `(N, M)` squared distances."""
    squares = np.empty((len(descriptors), len(words)), dtype=np.float32)
    for rows, chunk in _padded_chunks(descriptors, words):
        np.maximum(chunk[:, : len(words)], 0, out=squares[rows])
    return squares


def _padded_chunks(descriptors: Floats, words: Floats) -> Iterator[tuple[slice, Floats]]:
    """Squared distances, a cache-sized block of rows at a time, in one buffer that is reused.

    `|x - w|^2` is the product of `(x, |x|^2, 1)` and `(-2w, 1, |w|^2)`. Distant extra words pad each row to
    a whole number of vector scans.
    """
    if descriptors.shape[1] != words.shape[1]:
        raise ValueError(f"Descriptors have {descriptors.shape[1]} values, but words have {words.shape[1]}.")
    descriptors = np.ascontiguousarray(descriptors, dtype=np.float32)
    # Far from the origin, the norms would round the distances away.
    centre = words.mean(axis=0, dtype=np.float32)
    centred = words - centre
    width = -(-len(words) // _WORDS_PER_SCAN) * _WORDS_PER_SCAN
    right = np.zeros((words.shape[1] + 2, width), dtype=np.float32)
    right[:-2, : len(words)] = -2 * centred.T
    right[-2] = 1
    right[-1] = _FAR
    right[-1, : len(words)] = np.einsum("ij,ij->i", centred, centred)

    height = max(64, _CHUNK_VALUES // width)
    left = np.empty((height, len(right)), dtype=np.float32)
    buffer = np.empty((height, width), dtype=np.float32)
    for start in range(0, len(descriptors), height):
        rows = slice(start, start + height)
        block = descriptors[rows]
        _extend(block, centre, left)
        yield rows, tall_product(left[: len(block)], right, out=buffer[: len(block)])


@compiled
def _extend(descriptors: Floats, centre: Floats, out: Floats) -> None:
    for i in range(len(descriptors)):
        norm = np.float32(0)
        for j in range(len(centre)):
            value = descriptors[i, j] - centre[j]
            out[i, j] = value
            norm += value * value
        out[i, len(centre)] = norm
        out[i, len(centre) + 1] = 1


@compiled
def _select_smallest(
    values: NDArray[np.int32], word_count: int, indices: NDArray[np.int32], smallest: NDArray[np.int32]
) -> None:
    """Fill in each row's smallest values, raised to zero, and their columns. Overwrites `values`."""
    width = values.shape[1]
    # Rank by rank, so that a scan never waits for the store that ended the one before it.
    for rank in range(indices.shape[1]):
        for i in range(len(values)):
            least = np.int32(_LARGEST_INT32)
            for j in range(width):
                least = min(least, values[i, j])
            # Starting from a real word keeps the index valid even if a descriptor is not finite.
            first = np.int32(word_count - 1)
            for j in range(width):
                first = min(first, np.int32(j) if values[i, j] == least else np.int32(_LARGEST_INT32))
            indices[i, rank] = first
            smallest[i, rank] = max(least, np.int32(0))
            values[i, first] = _LARGEST_INT32

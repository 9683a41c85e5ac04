"""The chi-squared distance, ``sum((x - y)^2 / (x + y))``, between rows of non-negative values.

It equals ``sum(x) + sum(y) - 4 sum(1 / (1/x + 1/y))``. With reciprocals taken beforehand, the zeros of
one side are skipped, and four terms share one division.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled

#: So many values of a few hundred reference rows stay in the processor's cache.
_CHUNK = 128
_LANES = 64
#: Rows are scaled to about this sum, so that four reciprocals can be multiplied without overflow.
_SCALED_SUM = 1e4
_NEARLY_ZERO = np.float32(1e-8)


class ChiSquared:
    """Distances to a few hundred reference rows. None depends on which other rows are asked for."""

    def __init__(self, reference: Floats) -> None:
        self._sums = reference.sum(axis=1)
        # Rounded, so that all strips of normalised histograms get the very same scale.
        self._scale = np.float32(_SCALED_SUM / 2 ** np.rint(np.log2(self._sums.max() or 1)))
        transposed: Any = cv2.transpose(reference)
        self._reciprocals = np.empty((len(transposed), -(-len(reference) // _LANES) * _LANES), np.float32)
        _fill_reciprocals(transposed, self._scale, self._reciprocals)

    def distances(self, rows: Floats) -> Floats:
        if rows.shape[1] != len(self._reciprocals):
            raise ValueError(f"Rows have {rows.shape[1]} values, not {len(self._reciprocals)}.")
        shared = np.zeros((len(rows), self._reciprocals.shape[1]), np.float32)
        at, own = np.empty(_CHUNK + 4, np.uint32), np.empty(_CHUNK + 4, np.float32)
        _add_harmonic_terms(rows, self._scale, self._reciprocals, at, own, shared)
        distances = rows.sum(axis=1)[:, None] + self._sums - 4 / self._scale * shared[:, : len(self._sums)]
        return np.maximum(distances, 0, out=distances)


@compiled
def _fill_reciprocals(values: Floats, scale: np.float32, reciprocals: Floats) -> None:
    for k in range(len(values)):
        for j in range(values.shape[1]):
            reciprocals[k, j] = np.float32(1) / (values[k, j] * scale + _NEARLY_ZERO)
        for j in range(values.shape[1], reciprocals.shape[1]):
            reciprocals[k, j] = 1


@compiled
def _add_harmonic_terms(
    rows: Floats, scale: np.float32, reciprocals: Floats, at: NDArray, own: Floats, shared: Floats
) -> None:
    length, width = reciprocals.shape
    for start in range(0, length, _CHUNK):
        for i in range(len(rows)):
            found = np.uint32(0)
            for k in range(np.uint32(start), np.uint32(min(start + _CHUNK, length))):
                at[found], own[found] = k, rows[i, k]
                found += np.uint32(rows[i, k] > 0)
            for pad in range(4):
                at[found + pad], own[found + pad] = start, 0
            for hit in range(found + 4):
                own[hit] = np.float32(1) / (own[hit] * scale + _NEARLY_ZERO)
            for quad in range((found + 3) // 4):
                hit = 4 * quad
                k0, k1, k2, k3 = at[hit], at[hit + 1], at[hit + 2], at[hit + 3]
                r0, r1, r2, r3 = own[hit], own[hit + 1], own[hit + 2], own[hit + 3]
                for j in range(width):
                    a, b = r0 + reciprocals[k0, j], r1 + reciprocals[k1, j]
                    c, d = r2 + reciprocals[k2, j], r3 + reciprocals[k3, j]
                    shared[i, j] += ((a + b) * (c * d) + (c + d) * (a * b)) / ((a * b) * (c * d))

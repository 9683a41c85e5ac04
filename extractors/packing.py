"""A feature's values as one byte each. Training, the cache and the model all use these same bytes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.encoding.pyramid import levels

#: Steps to one unit of a point's coordinates.
POINT_STEPS = 20


@dataclass(frozen=True)
class Directions:
    """Vectors whose length does not count."""

    def pack(self, values: Floats) -> NDArray:
        return signed_bytes(values.ravel())[0]

    def unpack(self, packed: NDArray, pyramid: np.ufunc | None, favours_whole: bool) -> NDArray:
        """Rows for the kernel, from several packed images."""
        return packed

    def holds(self, packed: NDArray, count: int) -> bool:
        """Whether an array from a file could be so many packed images."""
        return packed.dtype == np.int8 and packed.ndim == 2 and len(packed) == count and packed.size > 0


class Points(Directions):
    def pack(self, values: Floats) -> NDArray:
        return np.rint(values.ravel() * POINT_STEPS).clip(-127, 127).astype(np.int8)


class Histograms(Directions):
    """Non-negative values of shape (side, side, bins)."""

    def pack(self, values: Floats) -> NDArray:
        """Roots spend the bytes where the chi-squared distance is sensitive."""
        return np.rint(np.sqrt(values * (255**2 / max(values.max(), np.float32(1e-20))))).astype(np.uint8)

    def unpack(self, packed: NDArray, pyramid: np.ufunc | None, favours_whole: bool) -> NDArray:
        """They gain their pyramid, and sum to one."""
        finest = np.square(packed, dtype=np.float32)
        parts = [level.reshape(len(packed), -1) for level in levels(finest, pyramid)]
        rows, start = np.empty((len(packed), sum(part.shape[1] for part in parts)), np.float32), 0
        depths = np.arange(len(parts))
        # Lazebnik's weights halve from the finest level on, and the last two are equal.
        weights = 2.0**depths if favours_whole else 0.5 ** np.minimum(depths + 1, len(parts) - 1)
        for part, weight in zip(parts, (weights / weights.sum()).astype(np.float32), strict=True):
            totals = np.maximum(part.sum(axis=1, keepdims=True), 1)
            np.multiply(part, weight / totals, out=rows[:, start : start + part.shape[1]])
            start += part.shape[1]
        return rows

    def holds(self, packed: NDArray, count: int) -> bool:
        is_square = packed.ndim == 4 and packed.shape[1] == packed.shape[2]
        return packed.dtype == np.uint8 and is_square and len(packed) == count and packed.size > 0


PACKINGS = {"chi2": Histograms(), "euclidean": Points(), "linear": Directions(), "angular": Directions()}


def signed_bytes(values: Floats) -> tuple[NDArray[np.int8], float]:
    """Values rounded to 127 steps either side of zero, and the size of a step."""
    step = max(float(values.max()), -float(values.min()), 1e-20) / 127
    packed = np.empty(len(values), np.int8)
    _round(values, np.float32(1 / step), packed)
    return packed, step


@compiled
def _round(values: Floats, scale: np.float32, packed: NDArray[np.int8]) -> None:
    for index in range(len(values)):
        packed[index] = np.int32(np.rint(values[index] * scale))

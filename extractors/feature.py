"""What the rest of the system knows about a feature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.encoding.mixture import Mixture
from extractors.encoding.pyramid import levels
from extractors.encoding.source import Source
from extractors.encoding.words import Words
from extractors.frame import Frame

#: ``chi2`` compares histograms, ``euclidean`` points, and the others directions. All but ``linear`` give a
#: kernel ``exp(-d / d0)``.
Metric = Literal["chi2", "linear", "angular", "euclidean"]
Codebook = Words | Mixture
#: Steps to one unit of a ``euclidean`` feature.
EUCLIDEAN_STEPS = 20


@dataclass(frozen=True)
class Feature:
    description: str
    #: For ``chi2``, non-negative values of shape (side, side, bins); otherwise any shape.
    compute: Callable[[Frame], NDArray]
    #: The rows of the table of costs that it needs.
    steps: tuple[str, ...]
    metric: Metric = "chi2"
    source: Source | None = None
    codebook: Codebook | None = None
    #: How cells join into coarser pyramid levels; None for a single level.
    pyramid: np.ufunc | None = np.add
    needs_colour: bool = False
    #: Histograms of many bins are noisy in small cells, so each coarser level counts double, not half.
    favours_whole: bool = False

    def pack(self, values: NDArray) -> NDArray[np.uint8] | NDArray[np.int8]:
        """One byte a value. Training, the cache and the model all use these same bytes."""
        values = np.ascontiguousarray(values, np.float32)
        if self.metric == "chi2":  # Roots spend the bytes where the chi-squared distance is sensitive.
            return np.rint(np.sqrt(values * (255**2 / max(values.max(), np.float32(1e-20))))).astype(np.uint8)
        if self.metric == "euclidean":
            return np.rint(values.ravel() * EUCLIDEAN_STEPS).clip(-127, 127).astype(np.int8)
        return signed_bytes(values.ravel())[0]

    def unpack(self, packed: NDArray) -> NDArray:
        """Rows for the kernel from packed images. Histograms gain their pyramid, and sum to one."""
        if self.metric != "chi2":
            return packed
        finest = np.square(packed, dtype=np.float32)
        parts = [level.reshape(len(packed), -1) for level in levels(finest, self.pyramid)]
        rows, start = np.empty((len(packed), sum(part.shape[1] for part in parts)), np.float32), 0
        depths = np.arange(len(parts))
        # Lazebnik's weights halve from the finest level on, and the last two are equal.
        weights = 2.0**depths if self.favours_whole else 0.5 ** np.minimum(depths + 1, len(parts) - 1)
        for part, weight in zip(parts, (weights / weights.sum()).astype(np.float32), strict=True):
            totals = np.maximum(part.sum(axis=1, keepdims=True), 1)
            np.multiply(part, weight / totals, out=rows[:, start : start + part.shape[1]])
            start += part.shape[1]
        return rows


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

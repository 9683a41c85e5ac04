"""Which experts to keep: rank them by held-out loss, average their maps in that order, and keep the best."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats

#: Painted flaws are not real ones, so they are not trusted to choose fewer than this; time allows no more.
FEWEST, MOST = 3, 4
#: The least spread of good images' peaks. Evidence is a logarithm, so this is a share.
_LEAST_SPREAD = 0.04


def standard_scale(peaks: NDArray) -> Floats:
    """The offset and divisor that put the median of good images' `peaks` at 0, and five in six below 1."""
    median, high = np.percentile(peaks, [50, 84])
    return np.array([median, max(high - median, _LEAST_SPREAD)], np.float32)


def ranking_loss(good: NDArray, flawed: NDArray, weights: NDArray | None = None) -> float:
    """The share of pairs of a good and a flawed image that are in the wrong order, or nearly."""
    gaps = (flawed[:, None] - good) / standard_scale(good)[1]
    return float(np.average((1 - np.tanh(gaps)).mean(axis=1) / 2, weights=weights))


def choose_experts(maps: Sequence[Floats], is_good: NDArray[np.bool_], weights: NDArray) -> list[int]:
    """`maps` has `(experts, rows, columns)` for each held-out image; `weights` are for the flawed ones."""

    def loss(experts: list[int]) -> float:
        peaks = np.array([one[experts].mean(axis=0).max() for one in maps])
        return ranking_loss(peaks[is_good], peaks[~is_good], weights[~is_good])

    order = sorted(range(len(maps[0])), key=lambda expert: loss([expert]))
    return min((order[:count] for count in range(FEWEST, MOST + 1)), key=loss)

"""Greedy selection of ensemble members: add whichever lowers the held-out loss of their average most."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats

#: Synthetic defects are not real ones, so they may not choose fewer than this; time allows no more.
FEWEST, MOST = 4, 5
#: How far good images' peaks usually spread in one member's scores, which are logarithms.
MEMBER_SPREAD = 0.15
_SOFTNESS = 2


def standard_scale(peaks: NDArray, expected_spread: float = 1) -> Floats:
    """The median of good images' `peaks`, and the spread of those above it, shrunk towards the expected.

    The top two are left out, since they may not be good.
    """
    median = np.median(peaks)
    squares = np.r_[(np.sort(peaks)[len(peaks) // 2 : -2] - median) ** 2, [expected_spread**2] * 3]
    return np.array([median, np.sqrt(squares.mean())], np.float32)


def soft_average(heatmaps: NDArray) -> NDArray:
    """Along the first axis. It leans to the highest, so that what only one member sees is not lost."""
    highest = heatmaps.max(axis=0)
    return highest + _SOFTNESS * np.log(np.exp((heatmaps - highest) / _SOFTNESS).mean(axis=0))


def peaks_of(regions: Sequence[Floats], members: list[int]) -> NDArray:
    """The peak of some members' average in each of `(members, cells)` regions."""
    starts = np.cumsum([0, *(region.shape[1] for region in regions[:-1])])
    return np.maximum.reduceat(soft_average(np.hstack(regions)[members]), starts)


def select_members(
    good: Sequence[Floats], defects: Sequence[Floats], weights: NDArray, kept: list[int]
) -> list[int]:
    """Adds to `kept`, by the scores of whole held-out good images and of regions with a defect."""

    def loss(members: list[int]) -> float:
        """The share of pairs of a good image and a defect that are in the wrong order, or nearly."""
        usual = peaks_of(good, members)
        gaps = (peaks_of(defects, members)[:, None] - usual) / standard_scale(usual)[1]
        return float(np.average(1 - np.tanh(gaps).mean(axis=1), weights=weights) / 2)

    while len(kept) < MOST:
        kept = min(([*kept, one] for one in range(len(good[0])) if one not in kept), key=loss)
    return min((kept[:count] for count in range(FEWEST, MOST + 1)), key=loss)

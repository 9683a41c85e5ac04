"""Which experts to keep: add whichever lowers the held-out loss of their average most, and keep the best."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats

#: Painted flaws are not real ones, so they are not trusted to choose fewer than this; time allows no more.
FEWEST, MOST = 4, 5
#: How far good images' peaks usually spread in one expert's evidence, which is a logarithm.
EXPERT_SPREAD = 0.15
_SOFTNESS = 2


def standard_scale(peaks: NDArray, expected_spread: float = 1) -> Floats:
    """The median of good images' `peaks`, and the spread of those above it, leaning on what is expected.

    The top two are left out, since they may not be good.
    """
    median = np.median(peaks)
    squares = np.r_[(np.sort(peaks)[len(peaks) // 2 : -2] - median) ** 2, [expected_spread**2] * 3]
    return np.array([median, np.sqrt(squares.mean())], np.float32)


def soft_average(maps: NDArray) -> NDArray:
    """Along the first axis.

    It leans to the highest, so that those who see nothing don't hide what one sees.
    """
    highest = maps.max(axis=0)
    return highest + _SOFTNESS * np.log(np.exp((maps - highest) / _SOFTNESS).mean(axis=0))


def peaks_of(regions: Sequence[Floats], experts: list[int]) -> NDArray:
    """The peak of some experts' average in each of `(experts, cells)` regions."""
    starts = np.cumsum([0, *(region.shape[1] for region in regions[:-1])])
    return np.maximum.reduceat(soft_average(np.hstack(regions)[experts]), starts)


def choose_experts(
    good: Sequence[Floats], flawed: Sequence[Floats], weights: NDArray, kept: list[int]
) -> list[int]:
    """Adds to `kept`, by the evidence in whole held-out images that are good and in regions with a flaw."""

    def loss(experts: list[int]) -> float:
        """The share of pairs of a good image and a flaw that are in the wrong order, or nearly."""
        usual = peaks_of(good, experts)
        gaps = (peaks_of(flawed, experts)[:, None] - usual) / standard_scale(usual)[1]
        return float(np.average(1 - np.tanh(gaps).mean(axis=1), weights=weights) / 2)

    while len(kept) < MOST:
        kept = min(([*kept, one] for one in range(len(good[0])) if one not in kept), key=loss)
    return min((kept[:count] for count in range(FEWEST, MOST + 1)), key=loss)

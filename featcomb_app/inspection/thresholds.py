"""The threshold between good and bad, and the trade between missing bad parts and rejecting good ones."""

import logging
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featcomb_app.errors import FeatcombError
from featcomb_app.learning.targets.metrics import Tradeoff, accuracy_interval

logger = logging.getLogger(__name__)

RATES = (0.01, 0.02, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class ScoredImages:
    """Images' scores, where higher is more surely not good."""

    scores: NDArray
    is_bad: NDArray[np.bool_]
    groups: NDArray

    def auroc(self) -> float | None:
        if self.is_bad.all() or not self.is_bad.any():
            return None
        levels, places = np.unique(self.scores, return_inverse=True)
        return area_under_curve(
            *(np.bincount(places[side], minlength=len(levels)) for side in (~self.is_bad, self.is_bad))
        )

    def threshold_for(self, *, rejected: float | None = None, missed: float | None = None) -> float:
        """The threshold at which new images can be expected to have that rate."""
        if rejected is not None:
            return _exceeded_by(self.scores[~self.is_bad], rejected)
        assert missed is not None
        return -_exceeded_by(-self.scores[self.is_bad], missed)

    def at(self, threshold: float, is_rejected: NDArray | None = None) -> Tradeoff:
        """``is_rejected`` stands in for the threshold where the likeliest of several classes decides."""
        is_wrong = (self.scores > threshold if is_rejected is None else is_rejected) != self.is_bad
        return Tradeoff(threshold, *self._rate(is_wrong, self.is_bad), *self._rate(is_wrong, ~self.is_bad))

    def tradeoffs(self) -> list[Tradeoff]:
        """From the strictest threshold to the most lenient, at the usual rates that the images can show."""
        good, bad = np.count_nonzero(~self.is_bad), np.count_nonzero(self.is_bad)
        thresholds = [self.threshold_for(rejected=rate) for rate in RATES if rate * (good + 1) >= 1]
        thresholds += [self.threshold_for(missed=rate) for rate in RATES if rate * (bad + 1) >= 1]
        return list({(one.missed, one.rejected): one for one in map(self.at, sorted(thresholds))}.values())

    def _rate(self, is_wrong: NDArray, among: NDArray) -> tuple[float | None, tuple[float, float] | None]:
        if not (count := np.count_nonzero(among)):
            return None, None
        rate = float(is_wrong[among].mean())
        low, high = accuracy_interval(rate, np.full(count, 1 / count), self.groups[among])
        return rate, (min(low, rate), high)


@dataclass(frozen=True)
class RateLimit:
    """What the user asked for: at most one of the share of bad parts that pass, and of good ones rejected."""

    max_missed: float | None = None
    max_rejected: float | None = None

    @property
    def rate(self) -> float | None:
        return self.max_missed or self.max_rejected

    def threshold(self, scored: ScoredImages) -> float | None:
        if self.rate is None:
            return None
        kind, option = ("bad", "--max-missed") if self.max_missed else ("good", "--max-rejected")
        if (count := self._independent_images(scored)) < 2:
            raise FeatcombError(
                f"{option} needs {kind} images that can be held out, and there are {count}. Add some."
            )
        if not self.is_promised(scored):
            logger.warning(
                "There are too few images to promise %s %g%%: that takes %d unrelated %s images, and there "
                "are %d. The threshold is an estimate; go by its interval.",
                *(option, 100 * self.rate, images_needed(self.rate), kind, count),
            )
        return scored.threshold_for(missed=self.max_missed, rejected=self.max_rejected)

    def is_promised(self, scored: ScoredImages) -> bool:
        return self.rate is None or self._independent_images(scored) >= images_needed(self.rate)

    def _independent_images(self, scored: ScoredImages) -> int:
        return len(np.unique(scored.groups[scored.is_bad == bool(self.max_missed)]))


def images_needed(rate: float) -> int:
    return math.ceil(1 / rate - 1 - 1e-9)


def area_under_curve(good: NDArray, bad: NDArray) -> float:
    """The chance that a bad one scores above a good one, from their counts at each rising level."""
    return float((good.cumsum() - good / 2) @ (bad / bad.sum()) / good.sum())


def odds_against_good(probabilities: NDArray, good: int) -> NDArray[np.float64]:
    """The log odds against the good class."""
    chances = probabilities.astype(np.float64)
    return np.log(np.delete(chances, good, axis=-1).sum(axis=-1)) - np.log(chances[..., good])


def _exceeded_by(scores: NDArray, share: float) -> float:
    """A new score is equally likely to fall in any of the gaps.

    Past the last, the tail is taken as exponential.
    """
    falling = -np.sort(-scores.astype(np.float64))
    if (rank := min(int(share * (len(falling) + 1)), len(falling))) >= 1:
        return float(falling[rank - 1]) + 1e-9
    tail = falling[: max(4, len(falling) // 4)]
    mean_excess = (tail - tail[-1]).sum() / max(len(tail) - 1, 1)
    return float(falling[0] - mean_excess * np.log(share * (len(falling) + 1))) + 1e-9

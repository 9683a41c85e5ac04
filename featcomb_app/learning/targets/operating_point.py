"""Where to put the bar between good and bad, and the trade between missing the bad and rejecting the good."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featcomb_app.learning.targets.metrics import accuracy_interval

RATES = (0.01, 0.02, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Tradeoff:
    """At one bar, the shares of bad images that pass and of good ones that don't, with 95% intervals."""

    bar: float
    missed: float | None
    missed_interval: tuple[float, float] | None
    rejected: float | None
    rejected_interval: tuple[float, float] | None


@dataclass(frozen=True)
class Scored:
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

    def bar_for(self, *, rejected: float | None = None, missed: float | None = None) -> float:
        """The bar at which new images can be expected to have that rate."""
        if rejected is not None:
            return _exceeded_by(self.scores[~self.is_bad], rejected)
        assert missed is not None
        return -_exceeded_by(-self.scores[self.is_bad], missed)

    def at(self, bar: float, is_rejected: NDArray | None = None) -> Tradeoff:
        """``is_rejected`` stands in for the bar where the likeliest of several classes decides."""
        is_wrong = (self.scores > bar if is_rejected is None else is_rejected) != self.is_bad
        return Tradeoff(bar, *self._rate(is_wrong, self.is_bad), *self._rate(is_wrong, ~self.is_bad))

    def tradeoffs(self) -> list[Tradeoff]:
        """From the strictest bar to the most lenient, at those of the usual rates that the images can
        show.
        """
        good, bad = np.count_nonzero(~self.is_bad), np.count_nonzero(self.is_bad)
        bars = [self.bar_for(rejected=rate) for rate in RATES if rate * (good + 1) >= 1]
        bars += [self.bar_for(missed=rate) for rate in RATES if rate * (bad + 1) >= 1]
        return list({(one.missed, one.rejected): one for one in map(self.at, sorted(bars))}.values())

    def _rate(self, is_wrong: NDArray, among: NDArray) -> tuple[float | None, tuple[float, float] | None]:
        if not (count := np.count_nonzero(among)):
            return None, None
        rate = float(is_wrong[among].mean())
        low, high = accuracy_interval(rate, np.full(count, 1 / count), self.groups[among])
        return rate, (min(low, rate), high)


def area_under_curve(good: NDArray, bad: NDArray) -> float:
    """The chance that a bad one scores above a good one, from their counts at each rising level."""
    return float((good.cumsum() - good / 2) @ (bad / bad.sum()) / good.sum())


def not_good_scores(probabilities: NDArray, good: int) -> NDArray[np.float64]:
    """The log odds against the good class."""
    chances = probabilities.astype(np.float64)
    return np.log(np.delete(chances, good, axis=-1).sum(axis=-1)) - np.log(chances[..., good])


def chosen_classes(probabilities: NDArray, good: int, bar: float | None) -> NDArray[np.intp]:
    """The likeliest class or, with a bar, the good one up to it and the likeliest other above it."""
    if bar is None:
        return probabilities.argmax(axis=-1)
    others = np.where(np.arange(probabilities.shape[-1]) == good, -1, probabilities).argmax(axis=-1)
    return np.where(not_good_scores(probabilities, good) > bar, others, good)


def _exceeded_by(scores: NDArray, share: float) -> float:
    """A new score is equally likely to fall in any of the gaps.

    Past the last, the tail is taken as exponential.
    """
    falling = -np.sort(-scores.astype(np.float64))
    if (rank := min(int(share * (len(falling) + 1)), len(falling))) >= 1:
        return float(falling[rank - 1]) + 1e-9
    tail = falling[: max(4, len(falling) // 4)]
    return (
        float(
            falling[0] + (tail - tail[-1]).sum() / max(len(tail) - 1, 1) * -np.log(share * (len(falling) + 1))
        )
        + 1e-9
    )

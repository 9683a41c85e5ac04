"""Any number of tags an image, judged by the log loss, with every tag counting equally however rare."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.targets.metrics import average_precisions
from featcomb_app.learning.targets.target import Answer, Calibration, Doubt, Refit, Target, Verdict

SEPARATOR = "|"
NEWTON_STEPS = 12
#: A tag's slope is drawn towards this one, as by a prior of this inverse variance.
USUAL_SLOPE, SLOPE_PRIOR = 2.0, 0.1
#: A tag is in doubt while its odds are within this factor of those at its threshold.
DOUBT = 2.0
#: An audit lists a label only if the others make it less likely than this.
SUSPECT_BELOW = 0.35


def sigmoid(logits: NDArray) -> NDArray:
    return 1 / (1 + np.exp(-logits.clip(-15, 15)))


class TagCalibration(Calibration, frozen=True, tag="tags"):
    """For each tag, a logistic curve of its score, and the probability from which it is given."""

    slopes: list[float]
    intercepts: list[float]
    thresholds: list[float]

    def __call__(self, scores: NDArray, resemblances: NDArray) -> NDArray:
        return sigmoid(scores * np.array(self.slopes) + self.intercepts)

    def answer(self, calibrated: NDArray, names: Sequence[str], top: int) -> Answer:
        """The confidence is that of the least certain tag. ``top`` always has every tag."""
        bars = np.array(self.thresholds)
        given, odds = calibrated >= bars, calibrated * (1 - bars) / (bars * (1 - calibrated))
        return Answer(
            SEPARATOR.join(names[tag] for tag in np.flatnonzero(given).tolist()),
            float(np.where(given, calibrated, 1 - calibrated).min()),
            {names[tag]: float(calibrated[tag]) for tag in np.argsort(-calibrated, kind="stable")},
            is_in_doubt=bool((np.abs(np.log(odds)) < np.log(DOUBT)).any()),
        )

    def direction(self, scores: NDArray, calibrated: NDArray) -> NDArray:
        """The log odds of the likeliest tag."""
        return np.where(np.arange(len(scores)) == calibrated.argmax(), self.slopes, 0)

    def fits(self, outputs: int) -> bool:
        lengths = {len(self.slopes), len(self.intercepts), len(self.thresholds)}
        return lengths == {outputs} and all(0 < threshold < 1 for threshold in self.thresholds)


@dataclass(frozen=True, eq=False)
class TagTarget(Target):
    """The labels have a column a tag: 1, 0, or NaN for unknown."""

    #: The share of all the training images that have each tag.
    shares: NDArray[np.float64]

    @classmethod
    def of(cls, labels: NDArray, groups: Indices) -> Self:
        return cls(labels, groups, (np.nansum(labels, axis=0) + 0.5) / (np.isfinite(labels).sum(axis=0) + 1))

    @cached_property
    def encoded(self) -> Floats:
        """Each tag has unit variance, so that a rare one has its say. An unknown one is at its mean."""
        spreads = np.sqrt(self.shares * (1 - self.shares))
        return np.nan_to_num((self.labels - self.shares) / spreads).astype(np.float32)

    @cached_property
    def strata(self) -> Indices:
        """An image's rarest tag; the last stratum has none."""
        rarest = np.where(self.labels == 1, self.shares, 2).argmin(axis=1)
        return np.where((self.labels == 1).any(axis=1), rarest, len(self.shares))

    @property
    def stratum_count(self) -> int:
        return len(self.shares) + 1

    @cached_property
    def measurable(self) -> NDArray[np.bool_]:
        """The tags that some group has, and some lacks, whichever group is held out."""
        return np.array(
            [min(len(np.unique(self.groups[tag == mark])) for mark in (0, 1)) > 1 for tag in self.labels.T]
        )

    def trusted(self, refit: Refit) -> NDArray[np.bool_]:
        return np.isfinite(self.labels)

    def judge(self, held_out: NDArray) -> Verdict:
        return Verdict(self.accuracy(np.arange(len(self)), held_out), self.loss_and_gradient(held_out)[0])

    def accuracy(self, rows: Indices, calibrated: NDArray) -> float:
        counted = self.measurable & (self.labels[rows] == 1).any(axis=0)
        precisions = average_precisions(self.labels[rows][:, counted], calibrated[:, counted])
        return min(1.0, float(precisions.sum()) / max(len(precisions), 1))

    def loss_and_gradient(self, held_out: Floats) -> tuple[float, Floats]:
        """A tag's log loss counts in proportion to that of a guess by its share alone."""
        weights, aims = self._weights_and_aims
        slopes, intercepts = _logistic_curves(held_out, aims, weights, self.shares)
        chances = sigmoid(held_out * slopes + intercepts)
        entropies = _log_losses(self.shares, self.shares)
        counted = weights * self.measurable / (np.maximum(weights.sum(axis=0), 1) * entropies)
        counted /= max(self.measurable.sum(), 1)
        gradient = (counted * (chances - aims) * slopes).astype(np.float32)
        return float((counted * _log_losses(aims, chances)).sum()), gradient

    def calibrate(self, rows: Indices, held_out: NDArray, resemblances: NDArray) -> TagCalibration:
        weights, aims = self.part(rows)._weights_and_aims
        slopes, intercepts = _logistic_curves(held_out, aims, weights * self.measurable, self.shares)
        # The threshold that is best for F1 is half the best F1. Reckoned from the probabilities, and not
        # from the few labels near it, it does not flatter the held-out figures.
        chances = -np.sort(-sigmoid(held_out * slopes + intercepts), axis=0)
        found = chances.cumsum(axis=0)
        best = (2 * found / (np.arange(1, len(found) + 1)[:, None] + found[-1:])).max(axis=0, initial=0)
        thresholds = np.where(self.measurable, (best / 2).clip(0.2, 0.5), 0.5)
        return TagCalibration(slopes.tolist(), intercepts.tolist(), thresholds.tolist())

    def doubts(self, refit: Refit, resemblances: NDArray, names: Sequence[str]) -> list[Doubt]:
        held_out = refit(self.encoded)
        chances = self.calibrate(np.arange(len(self)), held_out, resemblances)(held_out, resemblances)
        given = np.where(self.measurable, np.nan_to_num(1 - np.abs(self.labels - chances), nan=1), 1)
        mended = (self.labels == 1) != (given < SUSPECT_BELOW)
        return [
            Doubt(
                row,
                SEPARATOR.join(names[tag] for tag in np.flatnonzero(mended[row]).tolist()),
                least,
                1 - least,
            )
            for row, least in enumerate(given.min(axis=1).tolist())
            if least < SUSPECT_BELOW
        ]

    @cached_property
    def _weights_and_aims(self) -> tuple[Floats, Floats]:
        """Platt's aims stop short of 0 and 1: a few right answers don't show that the next is certain."""
        weights, has = self.emphasis[:, None] * np.isfinite(self.labels), self.labels == 1
        present, absent = (weights * has).sum(axis=0), (weights * ~has).sum(axis=0)
        aims = np.where(has, 1 - 1 / (present + 2), 1 / (absent + 2))
        return weights.astype(np.float32), aims.astype(np.float32)


def _log_losses(aims: NDArray, chances: NDArray) -> NDArray:
    return -aims * np.log(chances) - (1 - aims) * np.log1p(-chances)


def _logistic_curves(
    scores: NDArray, aims: Floats, weights: Floats, shares: NDArray
) -> tuple[Floats, Floats]:
    """Each tag's slope and intercept, by Newton's method with bounded steps."""
    usual = np.log(shares / (1 - shares)).astype(np.float32)
    slopes, intercepts = np.ones(len(shares), np.float32), usual.copy()
    for _ in range(NEWTON_STEPS):
        chances = sigmoid(scores * slopes + intercepts)
        errors, curvatures = weights * (chances - aims), weights * chances * (1 - chances)
        by_slope = (errors * scores).sum(axis=0) + SLOPE_PRIOR * (slopes - USUAL_SLOPE)
        by_intercept = errors.sum(axis=0) + 0.01 * (intercepts - usual)
        weighted = curvatures * scores
        a, b, c = (
            (weighted * scores).sum(axis=0) + SLOPE_PRIOR,
            weighted.sum(axis=0),
            curvatures.sum(axis=0) + 0.01,
        )
        step = np.array([c * by_slope - b * by_intercept, a * by_intercept - b * by_slope]) / (a * c - b * b)
        longest = np.abs(step).max(axis=0)
        step /= np.maximum(longest / 2, 1)
        # Scores that point the wrong way say nothing; they are not turned round.
        intercepts = intercepts - np.where(slopes - step[0] < 1e-3, (by_intercept / c).clip(-2, 2), step[1])
        slopes = np.maximum(slopes - step[0], 1e-3)
        if longest.max() < 0.01:
            break
    return slopes, intercepts

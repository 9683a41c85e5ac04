"""Multi-label classification, scored by the log loss, with every tag counting equally however rare."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.solvers.logistic import binary_log_loss, fit_logistic, platt_targets, sigmoid
from featcomb_app.learning.targets.metrics import average_precisions
from featcomb_app.learning.targets.target import Answer, Calibration, LabelIssue, Performance, Refit, Target

SEPARATOR = "|"
#: A tag's slope is drawn towards this one, as by a prior of this precision, and its intercept likewise.
USUAL_SLOPE, PRIOR_PRECISIONS = 2.0, (0.1, 0.01)
#: A tag is unsure while its odds are within this factor of those at its threshold.
UNSURE_ODDS = 2.0
#: A label is reported as an issue only if the other images make it less likely than this.
SUSPECT_BELOW = 0.35


class TagCalibration(Calibration, frozen=True, tag="tags"):
    """For each tag, a logistic curve of its score, and the probability from which it is given."""

    slopes: list[float]
    intercepts: list[float]
    thresholds: list[float]

    def __call__(self, scores: NDArray, similarities: NDArray) -> NDArray:
        return sigmoid(scores * np.array(self.slopes) + self.intercepts)

    def answer(self, calibrated: NDArray, names: Sequence[str], top: int) -> Answer:
        """The confidence is that of the least certain tag. ``top`` always has every tag."""
        given, thresholds = self.assigned(calibrated), np.array(self.thresholds)
        odds = calibrated * (1 - thresholds) / (thresholds * (1 - calibrated))
        return Answer(
            SEPARATOR.join(names[tag] for tag in np.flatnonzero(given).tolist()),
            float(np.where(given, calibrated, 1 - calibrated).min()),
            {names[tag]: float(calibrated[tag]) for tag in np.argsort(-calibrated, kind="stable")},
            is_in_doubt=bool((np.abs(np.log(odds)) < np.log(UNSURE_ODDS)).any()),
        )

    def assigned(self, calibrated: NDArray) -> NDArray[np.bool_]:
        return calibrated >= self.thresholds

    def uncertainty(self, calibrated: NDArray) -> NDArray:
        return 1 - np.where(self.assigned(calibrated), calibrated, 1 - calibrated).prod(axis=1)

    def for_outputs(self, outputs: list[int]) -> "TagCalibration":
        lists = self.slopes, self.intercepts, self.thresholds
        return TagCalibration(*([values[output] for output in outputs] for values in lists))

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
        """Each tag has unit variance, so that a rare one counts too. An unknown one is at its mean."""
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

    def training_mask(self, refit: Refit) -> NDArray[np.bool_]:
        return np.isfinite(self.labels)

    def score(self, held_out: NDArray) -> Performance:
        return Performance(self.accuracy(np.arange(len(self)), held_out), self.loss_and_gradient(held_out)[0])

    def accuracy(self, rows: Indices, calibrated: NDArray) -> float:
        counted = self.measurable & (self.labels[rows] == 1).any(axis=0)
        precisions = average_precisions(self.labels[rows][:, counted], calibrated[:, counted])
        return min(1.0, float(precisions.sum()) / max(len(precisions), 1))

    def loss_and_gradient(self, held_out: Floats) -> tuple[float, Floats]:
        """A tag's log loss counts in proportion to that of a guess by its share alone."""
        weights, targets = self._weights_and_targets
        slopes, intercepts = _logistic_curves(held_out, targets, weights, self.shares)
        chances = sigmoid(held_out * slopes + intercepts)
        entropies = binary_log_loss(self.shares, self.shares)
        counted = weights * self.measurable / (np.maximum(weights.sum(axis=0), 1) * entropies)
        counted /= max(self.measurable.sum(), 1)
        gradient = (counted * (chances - targets) * slopes).astype(np.float32)
        return float((counted * binary_log_loss(targets, chances)).sum()), gradient

    def calibrate(self, rows: Indices, held_out: NDArray, similarities: NDArray) -> TagCalibration:
        weights, targets = self.subset(rows)._weights_and_targets
        slopes, intercepts = _logistic_curves(held_out, targets, weights * self.measurable, self.shares)
        # The threshold that is best for F1 is half the best F1. Reckoned from the probabilities, and not
        # from the few labels near it, it does not bias the held-out figures.
        chances = -np.sort(-sigmoid(held_out * slopes + intercepts), axis=0)
        found = chances.cumsum(axis=0)
        best = (2 * found / (np.arange(1, len(found) + 1)[:, None] + found[-1:])).max(axis=0, initial=0)
        thresholds = np.where(self.measurable, (best / 2).clip(0.2, 0.5), 0.5)
        return TagCalibration(slopes.tolist(), intercepts.tolist(), thresholds.tolist())

    def label_issues(
        self, calibrated: NDArray, calibration: Calibration, names: Sequence[str], refit: Refit | None
    ) -> list[LabelIssue]:
        given = np.where(self.measurable, np.nan_to_num(1 - np.abs(self.labels - calibrated), nan=1), 1)
        mended = (self.labels == 1) != (given < SUSPECT_BELOW)
        return [
            LabelIssue(
                row,
                SEPARATOR.join(names[tag] for tag in np.flatnonzero(mended[row]).tolist()),
                least,
                1 - least,
            )
            for row, least in enumerate(given.min(axis=1).tolist())
            if least < SUSPECT_BELOW
        ]

    @cached_property
    def _weights_and_targets(self) -> tuple[Floats, Floats]:
        weights = self.sample_weights[:, None] * np.isfinite(self.labels)
        return weights.astype(np.float32), platt_targets(self.labels == 1, weights).astype(np.float32)


def _logistic_curves(
    scores: NDArray, targets: Floats, weights: Floats, shares: NDArray
) -> tuple[Floats, Floats]:
    """Each tag's slope and intercept."""
    usual_intercepts = np.log(shares / (1 - shares))
    terms = np.ones((len(shares), 2, 1, len(scores)), np.float32)
    terms[:, 0, 0] = scores.T
    parameters = fit_logistic(
        terms,
        targets.T[:, None].copy(),
        weights.T.copy(),
        start=np.column_stack(np.broadcast_arrays(1, usual_intercepts)),
        lowest=(1e-3, -np.inf),  # Scores that point the wrong way say nothing; they are not turned round.
        prior_precision=PRIOR_PRECISIONS,
        prior_mean=np.column_stack(np.broadcast_arrays(USUAL_SLOPE, usual_intercepts)),
    ).astype(np.float32)
    return parameters[:, 0], parameters[:, 1]

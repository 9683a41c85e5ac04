"""One class an image, scored by the log loss, with every class counting equally."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.solvers.logistic import fit_logistic, softmax
from featcomb_app.learning.targets.metrics import mean_class_accuracy
from featcomb_app.learning.targets.target import Answer, Calibration, LabelIssue, Performance, Refit, Target

#: The score at which a further rise counts half.
KNEE = 0.25
#: Rounds of expectation-maximisation in label-error detection.
RELABELLING_ROUNDS = 4
#: Held-out scores of hard images understate how sure the rest are. This power makes up for it.
#: It centres the estimate of ``teach`` on parts of Caltech-101 and Fashion-MNIST, not on its benchmarks.
SHARPENING = 1.25
#: The softmax where no image can be held out, and weak priors on its sharpness and its pull to rare classes.
USUAL_SHARPNESS, PRIOR_PRECISIONS = 4.0, (1 / 100**2, 1.0)


def compressed(scores: NDArray) -> NDArray:
    """A final classifier's scores, as they are calibrated: a rise counts for less once a score is high."""
    return np.minimum(scores, 0) + KNEE * np.log1p(np.maximum(scores, 0) / KNEE)


def balanced_weights(labels: NDArray[np.integer], sample_weights: NDArray) -> NDArray[np.float64]:
    """Weights that sum to one, with the same sum for each class that has any."""
    weights = sample_weights / np.maximum(np.bincount(labels, sample_weights), 1e-9)[labels]
    return weights / (weights.sum() or 1)


class ClassCalibration(Calibration, frozen=True, tag="classes"):
    """Probabilities are ``softmax(sharpness * scores + offsets)``, as if every class were equally common."""

    sharpness: float
    offsets: list[float]

    def __call__(self, scores: NDArray, similarities: NDArray) -> NDArray:
        return self.probabilities(compressed(scores))

    def probabilities(self, scores: NDArray) -> NDArray:
        return softmax(np.float32(self.sharpness) * scores + np.array(self.offsets, np.float32))

    def answer(self, calibrated: NDArray, names: Sequence[str], top: int) -> Answer:
        ranking = np.argsort(-calibrated, kind="stable")[:top]
        likeliest = {names[label]: float(calibrated[label]) for label in ranking}
        return Answer(names[ranking[0]], float(calibrated[ranking[0]]), likeliest)

    def assigned(self, calibrated: NDArray) -> NDArray[np.bool_]:
        return calibrated.argmax(axis=1)[:, None] == np.arange(calibrated.shape[1])

    def uncertainty(self, calibrated: NDArray) -> NDArray:
        sharpened = calibrated**SHARPENING
        return 1 - sharpened.max(axis=1) / np.maximum(sharpened.sum(axis=1), 1e-9)

    def direction(self, scores: NDArray, calibrated: NDArray) -> NDArray:
        """The log odds of the label over the runner-up."""
        pair = np.argsort(-calibrated, kind="stable")[:2]
        own, signs = scores[pair].astype(np.float64), np.zeros(len(scores))
        signs[pair] = 1, -1
        return signs * self.sharpness * (np.ptp(compressed(own)) / np.ptp(own) if np.ptp(own) else 1)

    def best_fit(self, scores: NDArray, closeness: NDArray) -> tuple[NDArray, NDArray]:
        # The offsets undo the leaning towards large classes.
        offsets = np.array(self.offsets, np.float32) / np.float32(max(self.sharpness, 1))
        levelled = compressed(scores) + offsets
        best = np.arange(len(scores)), levelled.argmax(axis=1)
        return levelled[best], closeness[best]

    def fits(self, outputs: int) -> bool:
        return self.sharpness > 0 and len(self.offsets) == outputs >= 2


@dataclass(frozen=True, eq=False)
class ClassTarget(Target):
    """The labels run from 0 to ``class_count - 1``."""

    class_count: int

    @cached_property
    def encoded(self) -> Floats:
        """One for an image's class and zero for the others, less their mean."""
        is_own = self.labels[:, None] == np.arange(self.class_count)
        return is_own.astype(np.float32) - np.float32(1 / self.class_count)

    @property
    def strata(self) -> Indices:
        return self.labels

    @property
    def stratum_count(self) -> int:
        return self.class_count

    @cached_property
    def class_sizes(self) -> Indices:
        return np.bincount(self.labels[self.originals], minlength=self.class_count)

    @cached_property
    def scorable(self) -> NDArray[np.bool_]:
        pairs = self.groups * self.class_count + self.labels
        _, pair_of, together = np.unique(pairs, return_inverse=True, return_counts=True)
        return together[pair_of] < np.bincount(self.labels)[self.labels]

    def score(self, held_out: NDArray) -> Performance:
        probabilities, loss, _ = self._calibrated(held_out)
        is_right = probabilities.argmax(axis=1) == self.labels
        return Performance(min(1.0, float(self._weights @ is_right)), loss)

    def loss_and_gradient(self, held_out: Floats) -> tuple[float, Floats]:
        probabilities, loss, sharpness = self._calibrated(held_out)
        errors = probabilities - self._smoothed_labels
        return loss, errors * (sharpness * self._weights[:, None]).astype(np.float32)

    def calibrate(self, rows: Indices, held_out: NDArray, similarities: NDArray) -> ClassCalibration:
        scores, weights = compressed(held_out.astype(np.float32)), self.scorable[rows]
        return _fit_softmax(scores, self.labels[rows], weights, self.class_sizes)

    def accuracy(self, rows: Indices, calibrated: NDArray) -> float:
        return mean_class_accuracy(self.labels[rows], calibrated.argmax(axis=1))

    def label_issues(
        self, calibrated: NDArray, calibration: Calibration, names: Sequence[str], refit: Refit | None
    ) -> list[LabelIssue]:
        """Wrong labels mislead about their neighbours too.

        So each round replaces every label by its posterior, given the other images, and fits again. That
        also estimates the share of wrong labels.
        """
        given, wrong_share = np.eye(self.class_count, dtype=np.float32)[self.labels], 0.05
        for _ in range(RELABELLING_ROUNDS):
            if refit is None:
                break
            priors = np.where(given, 1 - wrong_share, wrong_share / (self.class_count - 1))
            posteriors = np.where(self.scorable[:, None], calibrated * priors, given)
            posteriors = (posteriors / posteriors.sum(axis=1, keepdims=True)).astype(np.float32)
            wrong_share = float(np.clip(1 - (posteriors * given).sum(axis=1).mean(), 1e-3, 0.3))
            relabelled = replace(self, labels=posteriors.argmax(axis=1))
            calibrated = relabelled._calibrated(refit(self.as_scores(posteriors)))[0]
        return [
            LabelIssue(row, names[own.argmax()], float(own[self.labels[row]]), float(own.max()))
            for row, own in enumerate(calibrated)
            if self.scorable[row] and own.argmax() != self.labels[row]
        ]

    def as_scores(self, calibrated: NDArray) -> Floats:
        return np.nan_to_num(calibrated).astype(np.float32) - np.float32(1 / self.class_count)

    def compact(self) -> tuple[Self, Indices]:
        present, labels = np.unique(self.labels, return_inverse=True)
        return replace(self, labels=labels, class_count=len(present)), present

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        return balanced_weights(self.labels, self.sample_weights)

    @cached_property
    def _smoothed_labels(self) -> Floats:
        return _smoothed(self.labels, self.class_count, round(self.sample_weights.sum()))

    def _calibrated(self, held_out: NDArray) -> tuple[Floats, float, float]:
        """The probabilities, their log loss, and the sharpness that gave them."""
        scores = held_out.astype(np.float32, copy=False)
        calibration = _fit_softmax(scores, self.labels, self.sample_weights, self.class_sizes)
        probabilities = calibration.probabilities(scores)
        losses = -(self._smoothed_labels * np.log(probabilities)).sum(axis=1)
        return probabilities, float(self._weights @ losses), calibration.sharpness


def _smoothed(labels: NDArray, class_count: int, images: int) -> Floats:
    """Label smoothing by Laplace's rule: n right answers out of n do not show that the next is certain."""
    slack = 1 / (images + 2)
    targets = np.full((len(labels), class_count), slack / (class_count - 1), np.float32)
    targets[np.arange(len(labels)), labels] = 1 - slack
    return targets


def _fit_softmax(scores: Floats, labels: NDArray, weights: NDArray, class_sizes: NDArray) -> ClassCalibration:
    """A class's offset is a fitted multiple of the logarithm of its size in training.

    That undoes the classifier's leaning towards large classes with one parameter, however many there are.
    """
    if not (images := round(weights.sum())):
        return ClassCalibration(USUAL_SHARPNESS, [0.0] * len(class_sizes))
    rarity = -np.log(np.maximum(class_sizes, 1))
    rarity = (rarity - rarity.mean()).astype(np.float32)
    ((sharpness, pull),) = fit_logistic(
        np.array([np.broadcast_arrays(scores.T, rarity[:, None])], order="C"),
        np.array([_smoothed(labels, len(class_sizes), images).T], order="C"),
        np.array([images * balanced_weights(labels, weights)], np.float32),
        start=(USUAL_SHARPNESS, 0),
        lowest=(1e-3, 0),  # Scores that point the wrong way say nothing; they are not turned round.
        prior_precision=PRIOR_PRECISIONS,
    )
    return ClassCalibration(float(sharpness), (np.float32(pull) * rarity).tolist())

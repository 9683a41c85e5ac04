"""One class an image, judged by the log loss, with every class counting equally."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.targets.metrics import mean_class_accuracy
from featcomb_app.learning.targets.softmax import Softmax, SoftmaxFitter
from featcomb_app.learning.targets.target import Answer, Calibration, Doubt, Refit, Target, Verdict

#: The score at which a further rise counts half.
KNEE = 0.25
BELIEF_ROUNDS = 4


def compressed(scores: NDArray) -> NDArray:
    """A final classifier's scores, as they are calibrated: a rise counts for less once a score is high."""
    return np.minimum(scores, 0) + KNEE * np.log1p(np.maximum(scores, 0) / KNEE)


def balanced_weights(labels: NDArray[np.integer], emphasis: NDArray) -> NDArray[np.float64]:
    """Weights that sum to one, with the same sum for each class that has any."""
    weights = emphasis / np.maximum(np.bincount(labels, emphasis), 1e-9)[labels]
    return weights / (weights.sum() or 1)


class ClassCalibration(Calibration, frozen=True, tag="classes"):
    sharpness: float
    offsets: list[float]

    def __call__(self, scores: NDArray, resemblances: NDArray) -> NDArray:
        return Softmax(self.sharpness, np.array(self.offsets, np.float32)).probabilities(compressed(scores))

    def answer(self, calibrated: NDArray, names: Sequence[str], top: int) -> Answer:
        ranking = np.argsort(-calibrated, kind="stable")[:top]
        likeliest = {names[label]: float(calibrated[label]) for label in ranking}
        return Answer(names[ranking[0]], float(calibrated[ranking[0]]), likeliest)

    def direction(self, scores: NDArray, calibrated: NDArray) -> NDArray:
        """The log odds of the label over the runner-up."""
        pair = np.argsort(-calibrated, kind="stable")[:2]
        own, signs = scores[pair].astype(np.float64), np.zeros(len(scores))
        signs[pair] = 1, -1
        return signs * self.sharpness * (np.ptp(compressed(own)) / np.ptp(own) if np.ptp(own) else 1)

    def best_fit(self, scores: NDArray, closeness: NDArray) -> tuple[NDArray, NDArray]:
        # The offsets undo the leaning towards large classes.
        levelled = compressed(scores) + np.array(self.offsets, np.float32) / np.float32(
            max(self.sharpness, 1)
        )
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
    def judged(self) -> NDArray[np.bool_]:
        pairs = self.groups * self.class_count + self.labels
        _, pair_of, together = np.unique(pairs, return_inverse=True, return_counts=True)
        return together[pair_of] < np.bincount(self.labels)[self.labels]

    def judge(self, held_out: NDArray) -> Verdict:
        probabilities, loss, _ = self._calibrated(held_out)
        return Verdict(min(1.0, float(self._weights @ (probabilities.argmax(axis=1) == self.labels))), loss)

    def loss_and_gradient(self, held_out: Floats) -> tuple[float, Floats]:
        probabilities, loss, sharpness = self._calibrated(held_out)
        errors = probabilities - self._fitter.targets
        return loss, errors * (sharpness * self._weights[:, None]).astype(np.float32)

    def calibrate(self, rows: Indices, held_out: NDArray, resemblances: NDArray) -> ClassCalibration:
        labels, judged = self.labels[rows], self.judged[rows]
        fitter = SoftmaxFitter(labels, balanced_weights(labels, judged), self.class_sizes, int(judged.sum()))
        sharpness, offsets = fitter.fit(compressed(held_out.astype(np.float32)))
        return ClassCalibration(sharpness, offsets.tolist())

    def accuracy(self, rows: Indices, calibrated: NDArray) -> float:
        return mean_class_accuracy(self.labels[rows], calibrated.argmax(axis=1))

    def doubts(self, refit: Refit, resemblances: NDArray, names: Sequence[str]) -> list[Doubt]:
        """Wrong labels mislead about their neighbours too.

        So each round replaces every label by the belief that follows from it and from the other images,
        which also estimates the share of wrong labels.
        """
        given, wrong_share = np.eye(self.class_count, dtype=np.float32)[self.labels], 0.05
        probabilities = self._calibrated(refit(self.encoded))[0]
        for _ in range(BELIEF_ROUNDS):
            priors = np.where(given, 1 - wrong_share, wrong_share / (self.class_count - 1))
            beliefs = np.where(self.judged[:, None], probabilities * priors, given)
            beliefs = (beliefs / beliefs.sum(axis=1, keepdims=True)).astype(np.float32)
            wrong_share = float(np.clip(1 - (beliefs * given).sum(axis=1).mean(), 1e-3, 0.3))
            believed = replace(self, labels=beliefs.argmax(axis=1))
            probabilities = believed._calibrated(refit(beliefs - np.float32(1 / self.class_count)))[0]
        return [
            Doubt(row, names[own.argmax()], float(own[self.labels[row]]), float(own.max()))
            for row, own in enumerate(probabilities)
            if self.judged[row] and own.argmax() != self.labels[row]
        ]

    def compact(self) -> tuple[Self, Indices]:
        present, labels = np.unique(self.labels, return_inverse=True)
        return replace(self, labels=labels, class_count=len(present)), present

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        return balanced_weights(self.labels, self.emphasis)

    @cached_property
    def _fitter(self) -> SoftmaxFitter:
        return SoftmaxFitter(self.labels, self._weights, self.class_sizes, round(self.emphasis.sum()))

    def _calibrated(self, held_out: NDArray) -> tuple[Floats, float, float]:
        """The probabilities, their log loss, and the sharpness that gave them."""
        scores = held_out.astype(np.float32, copy=False)
        softmax = self._fitter.fit(scores)
        probabilities = softmax.probabilities(scores)
        return probabilities, float(self._weights @ self._fitter.losses(probabilities)), softmax.sharpness

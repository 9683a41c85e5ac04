"""From class scores to probabilities, as if every class were equally common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats

#: Weak priors, as inverse variances, on the sharpness and on the pull towards rare classes.
_PRIORS = np.array([1 / 100**2, 1.0])
_MAX_STEPS = 30


def softmax(logits: NDArray) -> NDArray:
    shares = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -60))
    return shares / shares.sum(axis=-1, keepdims=True)


class Softmax(NamedTuple):
    """Probabilities are ``softmax(sharpness * scores + offsets)``."""

    sharpness: float
    offsets: Floats

    def probabilities(self, scores: NDArray) -> NDArray:
        return softmax(np.float32(self.sharpness) * scores + self.offsets)


class SoftmaxFitter:
    """Fits a softmax to held-out scores of one set of images, by their weighted log loss.

    A class's offset is a fitted multiple of the logarithm of its size in training: that undoes the
    classifier's leaning towards large classes with one parameter, however many classes there are.
    """

    def __init__(
        self, labels: NDArray[np.integer], weights: NDArray, class_sizes: NDArray, count: int
    ) -> None:
        """``count`` is the number of images that have weight."""
        self._weights, self._count = weights.astype(np.float32), count
        rarity = -np.log(np.maximum(class_sizes, 1))
        self._rarity = (rarity - rarity.mean()).astype(np.float32)
        # Laplace's rule: n right answers out of n do not show that the next is certain.
        doubt = 1 / (self._count + 2)
        self.targets = np.full((len(labels), len(class_sizes)), doubt / (len(class_sizes) - 1), np.float32)
        self.targets[np.arange(len(labels)), labels] = 1 - doubt

    def losses(self, probabilities: Floats) -> Floats:
        return -(self.targets * np.log(probabilities)).sum(axis=1)

    def fit(self, scores: Floats) -> Softmax:
        """Newton's method on a convex loss, halving any step that overshoots."""
        priors = _PRIORS / max(self._count, 1)
        parameters, step, least = np.array([4.0, 0.0]), np.zeros(2), np.inf
        for _ in range(_MAX_STEPS if self._count else 0):
            trial = parameters + step
            probabilities = self._softmax(trial).probabilities(scores)
            loss = self._weights @ self.losses(probabilities) + priors @ trial**2 / 2
            if loss > least + 1e-6:
                step /= 2
                continue
            parameters, least = trial, loss
            gradient, hessian = self._derivatives(scores, probabilities)
            gradient += priors * parameters
            step = -np.linalg.solve(hessian + np.diag(priors), gradient)
            if -gradient @ step < 1e-6:
                break
        # Scores that point the wrong way say nothing; they are not turned round.
        return self._softmax(np.maximum(parameters, [1e-3, 0]))

    def _softmax(self, parameters: NDArray) -> Softmax:
        return Softmax(float(parameters[0]), np.float32(parameters[1]) * self._rarity)

    def _derivatives(self, scores: Floats, probabilities: Floats) -> tuple[NDArray, NDArray]:
        terms = np.stack(np.broadcast_arrays(scores, self._rarity))
        terms -= (terms * probabilities).sum(axis=2, keepdims=True)
        flat = terms.reshape(2, -1)
        gradient = -flat @ (self.targets * self._weights[:, None]).ravel()
        hessian = (flat * (probabilities * self._weights[:, None]).ravel()) @ flat.T
        return gradient.astype(np.float64), hessian.astype(np.float64)

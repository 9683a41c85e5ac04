"""The odds against the good class, from both the classifier and the map's peak.

Selection counts every class equally, so among many kinds of defect it spends little on good against bad.
The two also err on different images.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featcomb_app.learning.targets.operating_point import not_good_scores
from featcomb_app.learning.targets.tags import sigmoid


@dataclass(frozen=True)
class Joining:
    """The joined log odds are ``by_classifier * its log odds + by_peak * the peak + offset``."""

    by_classifier: float
    by_peak: float
    offset: float

    def __call__(self, probabilities: NDArray, peaks: NDArray, good: int) -> NDArray:
        """The probabilities, with the other classes in their old proportions."""
        own = not_good_scores(probabilities, good)
        joined = probabilities.astype(np.float64)
        joined[:, good] *= np.exp(
            (own - (self.by_classifier * own + self.by_peak * peaks + self.offset)).clip(-60, 60)
        )
        return joined / joined.sum(axis=1, keepdims=True)

    @classmethod
    def fit(cls, probabilities: NDArray, peaks: NDArray, is_bad: NDArray, good: int) -> "Joining":
        """Logistic regression on held-out values, with Platt's aims. Neither clue is ever turned round."""
        from scipy.optimize import minimize

        clues = np.column_stack([not_good_scores(probabilities, good), peaks, np.ones(len(peaks))])
        counts = np.where(is_bad, is_bad.sum(), (~is_bad).sum())
        aims, weights = np.where(is_bad, 1 - 1 / (counts + 2), 1 / (counts + 2)), 1 / counts

        def loss(parameters: NDArray) -> tuple[float, NDArray]:
            odds = clues @ parameters
            return weights @ (np.logaddexp(0, odds) - aims * odds), (weights * (sigmoid(odds) - aims)) @ clues

        found = minimize(loss, np.array([0.5, 0.5, 0]), jac=True, bounds=[(0, 10), (0, 10), (None, None)]).x
        # It was fitted with good and bad equally common; probabilities assume that of all the classes.
        return cls(float(found[0]), float(found[1]), float(found[2] + np.log(probabilities.shape[1] - 1)))

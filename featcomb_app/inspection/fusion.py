"""Score fusion: the odds against the good class, from both the classifier and the heatmap's peak.

Selection counts every class equally, so among many kinds of defect it spends little on good against bad.
The two also err on different images.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featcomb_app.inspection.thresholds import odds_against_good
from featcomb_app.learning.solvers.logistic import fit_logistic, platt_targets

#: Only enough to keep the fit finite where the two scores are proportional, or one is constant.
_PRIOR_PRECISION = 1e-3


@dataclass(frozen=True)
class ScoreFusion:
    """The fused log odds are ``by_classifier * its log odds + by_peak * the peak + offset``."""

    by_classifier: float
    by_peak: float
    offset: float

    def __call__(self, probabilities: NDArray, peaks: NDArray, good: int) -> NDArray:
        """The probabilities, with the other classes in their old proportions."""
        own_odds = odds_against_good(probabilities, good)
        fused_odds = self.by_classifier * own_odds + self.by_peak * peaks + self.offset
        fused = probabilities.astype(np.float64)
        fused[:, good] *= np.exp((own_odds - fused_odds).clip(-60, 60))
        return fused / fused.sum(axis=1, keepdims=True)

    @classmethod
    def fit(cls, probabilities: NDArray, peaks: NDArray, is_bad: NDArray, good: int) -> "ScoreFusion":
        """Logistic regression on held-out values. Neither score ever gets a negative weight."""
        terms = np.array([odds_against_good(probabilities, good), peaks, np.ones(len(peaks))], np.float32)
        weights = len(is_bad) / 2 / np.where(is_bad, is_bad.sum(), (~is_bad).sum())
        targets = platt_targets(is_bad, np.ones(len(is_bad)))
        ((by_classifier, by_peak, offset),) = fit_logistic(
            terms[None, :, None],
            targets[None, None],
            weights[None],
            start=(0.5, 0.5, 0),
            lowest=(0, 0, -np.inf),
            prior_precision=_PRIOR_PRECISION,
        ).tolist()
        # It was fitted with good and bad equally common; probabilities assume that of all the classes.
        return cls(by_classifier, by_peak, offset + float(np.log(probabilities.shape[1] - 1)))

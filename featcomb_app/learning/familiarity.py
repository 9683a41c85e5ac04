"""Out-of-distribution detection: whether an image is like those of training."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.blocks import blocks
from featcomb_app.learning.targets.target import Calibration, Target

#: The share of in-distribution images that fall below the threshold.
FALSE_ALARMS = 0.025
#: Augmented copies fall below it more often than their images, so among them the share may be larger.
FALSE_ALARMS_AMONG_COPIES = 0.045
#: A class's cohesion is drawn towards that of all classes, as by this many images.
PRIOR_IMAGES = 5
#: What each signal counts for, in its own standard deviations.
SIGNAL_WEIGHTS = np.array([1, 1.3, -1])


def stratum_similarities(kernel: Floats, stored: Target, groups: Indices) -> Floats:
    """Each image's mean similarity to the stored images of each stratum, those of its own group aside."""
    members = np.eye(stored.stratum_count, dtype=np.float32)[stored.strata]
    means = np.empty((len(kernel), stored.stratum_count), np.float32)
    for rows in blocks(len(kernel), 512):
        counted = (groups[rows, None] != stored.groups).astype(np.float32)
        means[rows] = (kernel[rows] * counted) @ members / np.maximum(counted @ members, 1)
    return means


class Familiarity(msgspec.Struct, frozen=True):
    """A weighted sum of three signals, less a threshold: below zero is unfamiliar.

    They are the best class score; the image's similarity to that class, less the class's cohesion, which is
    the usual similarity of its own members; and the novelty detector's outlier score.
    """

    cohesion: list[float]
    weights: tuple[float, float, float]
    threshold: float = msgspec.field(name="bar")

    def __call__(
        self, calibration: Calibration, scores: Floats, similarities: NDArray, outlier_scores: Floats
    ) -> NDArray[np.float64]:
        signals = _signals(calibration, scores, similarities - np.array(self.cohesion), outlier_scores)
        return (signals * self.weights).sum(axis=1) - self.threshold

    @classmethod
    def fit(
        cls,
        calibration: Calibration,
        scores: Floats,
        similarities: Floats,
        outlier_scores: Floats,
        strata: Indices,
        copy_share: float,
    ) -> "Familiarity":
        """From the held-out values of training rows, of which ``copy_share`` are augmented copies."""
        count = similarities.shape[1]
        if len(strata) < 2:
            return cls([0.0] * count, (0.0, 0.0, 0.0), 0.0)
        own = similarities[np.arange(len(strata)), strata]
        totals, counts = np.bincount(strata, own, count), np.bincount(strata, minlength=count)
        cohesion = (totals + PRIOR_IMAGES * own.mean()) / (counts + PRIOR_IMAGES)
        signals = _signals(calibration, scores, similarities - cohesion, outlier_scores)
        weights = SIGNAL_WEIGHTS / np.maximum(signals.std(axis=0), 1e-2)
        values = np.sort(signals @ weights)
        false_alarms = FALSE_ALARMS + copy_share * (FALSE_ALARMS_AMONG_COPIES - FALSE_ALARMS)
        # A new image is equally likely to fall in any of the gaps between the held-out ones.
        rank = int(false_alarms * (len(values) + 1))
        threshold = values[rank - 1] - 1e-3 if rank else values[0] - max(values.std(), 1.0)
        return cls(cohesion.tolist(), tuple(weights.tolist()), float(threshold))


def _signals(calibration: Calibration, scores: Floats, closeness: NDArray, outliers: Floats) -> NDArray:
    return np.column_stack([*calibration.best_fit(scores, closeness), outliers])

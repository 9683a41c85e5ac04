"""Whether an image is like those of training: it should fit a class, resemble its members and be no decoy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.blocks import blocks
from featcomb_app.learning.targets.target import Calibration, Target

#: The share of familiar images that fall below the bar.
FALSE_ALARMS = 0.025
#: Drifted copies fall below it more often than their images, so among them the share may be larger.
FALSE_ALARMS_AMONG_COPIES = 0.045
#: A class's cohesion is drawn towards that of all classes, as by this many images.
PRIOR_IMAGES = 5
#: What each clue counts for, in its own standard deviations.
CLUE_WEIGHTS = np.array([1, 1.3, -1])


def resemblances(similarities: Floats, stored: Target, groups: Indices) -> Floats:
    """Each image's mean similarity to the stored images of each stratum, those of its own group aside."""
    members = np.eye(stored.stratum_count, dtype=np.float32)[stored.strata]
    means = np.empty((len(similarities), stored.stratum_count), np.float32)
    for rows in blocks(len(similarities), 512):
        counted = (groups[rows, None] != stored.groups).astype(np.float32)
        means[rows] = (similarities[rows] * counted) @ members / np.maximum(counted @ members, 1)
    return means


@dataclass(frozen=True)
class Familiarity:
    """A weighted sum of three clues, less a bar: below zero is unfamiliar.

    The clues are the best class score; how the image's resemblance to that class compares with the class's
    cohesion, the usual resemblance of its own members; and how like a decoy the image is.
    """

    cohesion: list[float]
    weights: tuple[float, float, float]
    bar: float

    def __call__(
        self, calibration: Calibration, scores: Floats, resemblances: NDArray, decoy_scores: Floats
    ) -> NDArray[np.float64]:
        clues = _clues(calibration, scores, resemblances - np.array(self.cohesion), decoy_scores)
        return (clues * self.weights).sum(axis=1) - self.bar

    @classmethod
    def fit(
        cls,
        calibration: Calibration,
        scores: Floats,
        resemblances: Floats,
        decoy_scores: Floats,
        strata: Indices,
        copy_share: float = 0.0,
    ) -> "Familiarity":
        """From what was seen of training images while they were held out."""
        count = resemblances.shape[1]
        if len(strata) < 2:
            return cls([0.0] * count, (0.0, 0.0, 0.0), 0.0)
        own = resemblances[np.arange(len(strata)), strata]
        totals, counts = np.bincount(strata, own, count), np.bincount(strata, minlength=count)
        cohesion = (totals + PRIOR_IMAGES * own.mean()) / (counts + PRIOR_IMAGES)
        clues = _clues(calibration, scores, resemblances - cohesion, decoy_scores)
        weights = CLUE_WEIGHTS / np.maximum(clues.std(axis=0), 1e-2)
        values = np.sort(clues @ weights)
        # A new image is equally likely to fall in any of the gaps between the held-out ones.
        rank = int(
            (FALSE_ALARMS + copy_share * (FALSE_ALARMS_AMONG_COPIES - FALSE_ALARMS)) * (len(values) + 1)
        )
        bar = values[rank - 1] - 1e-3 if rank else values[0] - max(values.std(), 1.0)
        return cls(cohesion.tolist(), tuple(weights.tolist()), float(bar))


def _clues(calibration: Calibration, scores: Floats, closeness: NDArray, decoy_scores: Floats) -> NDArray:
    return np.column_stack([*calibration.best_fit(scores, closeness), decoy_scores])

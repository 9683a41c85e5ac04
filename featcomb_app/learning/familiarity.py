"""Whether an image is like those of training: it should fit a class, and resemble its members."""

from dataclasses import dataclass

import numpy as np

from extractors.arrays import Floats, Indices
from featcomb_app.learning.blocks import blocks
from featcomb_app.learning.task import Task

#: The share of familiar images that fall below the bar.
FALSE_ALARMS = 0.03
#: A class's cohesion is drawn towards that of all classes, as by this many images.
PRIOR_IMAGES = 5


def resemblances(similarities: Floats, stored: Task, groups: Indices) -> Floats:
    """Each image's mean similarity to the stored images of each class, those of its own group aside."""
    members = np.eye(stored.class_count, dtype=np.float32)[stored.labels]
    means = np.empty((len(similarities), stored.class_count), np.float32)
    for rows in blocks(len(similarities), 512):
        counted = (groups[rows, None] != stored.groups).astype(np.float32)
        means[rows] = (similarities[rows] * counted) @ members / np.maximum(counted @ members, 1)
    return means


@dataclass(frozen=True)
class Familiarity:
    """A weighted sum of two clues, less a bar: below zero is unfamiliar.

    The clues are the best class score, and how the image's resemblance to that class compares with the
    class's cohesion, the usual resemblance of its own members.
    """

    cohesion: list[float]
    weights: tuple[float, float]
    bar: float

    def __call__(self, label: int, score: float, resemblance: float) -> float:
        return self.weights[0] * score + self.weights[1] * (resemblance - self.cohesion[label]) - self.bar

    @classmethod
    def fit(cls, scores: Floats, resemblances: Floats, labels: Indices) -> "Familiarity":
        """From the scores and resemblances that training images had while they were held out."""
        rows, class_count = np.arange(len(labels)), scores.shape[1]
        if len(labels) < 2:
            return cls([0.0] * class_count, (0.0, 0.0), 0.0)
        own = resemblances[rows, labels]
        totals, counts = np.bincount(labels, own, class_count), np.bincount(labels, minlength=class_count)
        cohesion = (totals + PRIOR_IMAGES * own.mean()) / (counts + PRIOR_IMAGES)
        best = scores.argmax(axis=1)
        clues = np.column_stack([scores[rows, best], resemblances[rows, best] - cohesion[best]])
        weights = 1 / np.maximum(clues.std(axis=0), 1e-2)
        values = np.sort(clues @ weights)
        # A new image is equally likely to fall in any of the gaps between the held-out ones.
        rank = int(FALSE_ALARMS * (len(values) + 1))
        bar = values[rank - 1] - 1e-3 if rank else values[0] - max(values.std(), 1.0)
        return cls(cohesion.tolist(), (float(weights[0]), float(weights[1])), float(bar))

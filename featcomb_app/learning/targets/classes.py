"""A set of labelled images as selection sees it, and how held-out scores on it are judged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.learning.targets.softmax import Calibration, Calibrator, balanced_weights

#: A sample of many classes leaves some of them out, so that each of the rest can have this many images.
FEWEST_SAMPLED = 10


@dataclass(frozen=True)
class Verdict:
    """The mean of the per-class recalls, and the log loss once calibrated."""

    accuracy: float
    log_loss: float
    calibration: Calibration


@dataclass(frozen=True)
class Task:
    #: From 0 to ``class_count - 1``.
    labels: Indices
    #: Images with the same number are always held out together.
    groups: Indices
    class_count: int

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def class_sizes(self) -> Indices:
        return np.bincount(self.labels, minlength=self.class_count)

    @cached_property
    def judged(self) -> NDArray[np.bool_]:
        """Whether an image's class is still there to be learned when its group is held out."""
        pairs = self.groups * self.class_count + self.labels
        _, pair_of, together = np.unique(pairs, return_inverse=True, return_counts=True)
        return together[pair_of] < self.class_sizes[self.labels]

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        return balanced_weights(self.labels, self.judged)

    @cached_property
    def calibrator(self) -> Calibrator:
        return Calibrator(self.labels, self.weights, self.class_sizes)

    def judge(self, held_out: NDArray) -> Verdict:
        scores = held_out.astype(np.float32, copy=False)
        calibration = self.calibrator.fit(scores)
        probabilities = calibration.probabilities(scores)
        accuracy = self.weights @ (probabilities.argmax(axis=1) == self.labels)
        log_loss = self.weights @ self.calibrator.losses(probabilities)
        return Verdict(min(1.0, float(accuracy)), float(log_loss), calibration)

    def part(self, rows: NDArray) -> "Task":
        return Task(self.labels[rows], self.groups[rows], self.class_count)

    def sample(self, limit: int, *, fewest: int = FEWEST_SAMPLED) -> Indices:
        """At most ``limit`` rows, as even among the classes as can be, taking the first of each class."""
        order = np.argsort(self.labels, kind="stable")
        rank = np.empty(len(self), np.intp)
        rank[order] = (
            np.arange(len(self)) - (np.cumsum(self.class_sizes) - self.class_sizes)[self.labels[order]]
        )
        # The first few of one class come before those of the next; after that, the classes take turns.
        first_seen = np.full(self.class_count, len(self))
        np.minimum.at(first_seen, self.labels, np.arange(len(self)))
        turn = np.maximum(rank, fewest - 1)
        return np.sort(np.lexsort((first_seen[self.labels], turn))[:limit])

    def compact(self) -> tuple["Task", Indices]:
        """The task without its empty classes, and the former numbers of the classes that remain."""
        present, labels = np.unique(self.labels, return_inverse=True)
        return Task(labels, self.groups, len(present)), present

"""Whether an image is like those of training: it should both resemble some of them and fit a class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.compiled import compiled

Floats = NDArray[np.float32]

NEIGHBOURS = 3
#: The share of familiar images that fall below the bar.
FALSE_ALARMS = 0.03
SKETCH_LENGTH = 4096


def nearness(similarities: Floats) -> Floats:
    """The mean of the few highest values of each row."""
    count = min(NEIGHBOURS, similarities.shape[1])
    return np.sort(np.partition(similarities, -count, axis=1)[:, -count:], axis=1).mean(axis=1)


def evidence(scores: Floats, similarities: Floats) -> NDArray[np.float64]:
    """For each image, its best class score and its nearness to the stored images."""
    return np.column_stack([scores.max(axis=1), nearness(similarities)]).astype(np.float64)


@dataclass(frozen=True)
class Familiarity:
    """A weighted sum of the evidence, less a bar: below zero is unfamiliar."""

    weights: tuple[float, float]
    bar: float

    def __call__(self, evidence: NDArray) -> NDArray[np.float64]:
        return (evidence * self.weights).sum(axis=1) - self.bar

    @classmethod
    def fit(cls, held_out: NDArray) -> "Familiarity":
        """From the evidence for training images while each was held out."""
        if len(held_out) < 2:
            return cls((0.0, 0.0), 0.0)
        weights = 1 / np.maximum(held_out.std(axis=0), 1e-2)
        values = np.sort(held_out @ weights)
        # A new image is equally likely to fall in any of the gaps between the held-out ones.
        rank = int(FALSE_ALARMS * (len(values) + 1))
        bar = values[rank - 1] - 1e-3 if rank else values[0] - max(values.std(), 1.0)
        return cls((float(weights[0]), float(weights[1])), float(bar))


@compiled
def add_to_sketches(rows: NDArray[np.int8], scales: Floats, salt: int, sketches: Floats) -> None:
    """Fold long rows into short ones under fixed random signs, which keeps their dot products on average."""
    length, width = rows.shape[1], sketches.shape[1]
    for row in range(len(rows)):
        scale = scales[row]
        for start in range(0, length, width):
            part, first = rows[row, start:], np.uint32(salt + start)
            for index in range(min(width, length - start)):
                mixed = np.uint32(np.uint32(first + np.uint32(index)) * np.uint32(0x9E3779B1))
                mixed = np.uint32(np.uint32(mixed ^ (mixed >> np.uint32(15))) * np.uint32(0x85EBCA6B))
                sketches[row, index] += np.float32(part[index]) * (
                    scale if mixed >> np.uint32(31) else -scale
                )

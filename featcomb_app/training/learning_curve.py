"""The learning curve: the held-out figure with a quarter and with half of the images."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.candidates import among
from featcomb_app.learning.solvers.least_squares import LeastSquares
from featcomb_app.learning.targets.target import Target
from featcomb_app.model.summary import LearningPoint

MOST_IMAGES = 1024


def learning_curve(kernel: Floats, sample: Target, ridge: float, whole: LearningPoint) -> list[LearningPoint]:
    """Each image of the sample is scored by fits to each share of the others. The curve ends at ``whole``."""
    chosen = sample.originals[:MOST_IMAGES]
    kernel, target = among(kernel, chosen), sample.subset(chosen)
    if not len(rows := np.flatnonzero(target.scorable)):
        return [whole]
    places = np.argsort(np.argsort(target.strata, kind="stable"), kind="stable")
    no_similarities = np.zeros((len(rows), 1), np.float32)

    def accuracy(training_mask: NDArray) -> float:
        scores = LeastSquares(kernel.copy(), target, ridge, training_mask).held_out[rows]
        return target.accuracy(rows, target.calibrate(rows, scores, no_similarities)(scores, no_similarities))

    # Selection gives the sample's scores an optimistic bias, which shows where it holds most of the images.
    bias = accuracy(places >= 0) - whole.accuracy if len(target) > 0.7 * whole.images else 0
    points = []
    for shares in (4, 2):
        if len(target) >= 2 * shares * target.stratum_count:
            mean = np.mean([accuracy(places % shares == share) for share in range(shares)])
            points.append(LearningPoint(len(target) // shares, float(np.clip(mean - bias, 0, 1))))
    return [*points, whole]

"""Which labels and images of a training set the others speak against."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.familiarity import Familiarity, resemblances
from featcomb_app.learning.solvers.least_squares import LeastSquares
from featcomb_app.learning.targets.target import Doubt, Target

#: Tukey's fence, in interquartile ranges below the lower quartile.
FENCE = 1.5


def examine(
    kernel: Floats, target: Target, ridge: float, names: Sequence[str]
) -> tuple[list[Doubt], NDArray]:
    """The doubtful labels, and how far each image lies below the fence of familiarity: above zero is out.

    The kernel is overwritten.
    """
    likeness, judged = resemblances(kernel, target, target.groups), target.judged
    fit = LeastSquares(kernel, target, ridge)
    doubts = target.doubts(fit.fit, likeness, names)
    scores, no_decoys = fit.fair_scores, np.zeros(len(target), np.float32)
    calibration = target.calibrate(np.arange(len(target)), scores, likeness)
    familiarity = Familiarity.fit(
        calibration, scores[judged], likeness[judged], no_decoys[judged], target.strata[judged]
    )
    values = familiarity(calibration, scores, likeness, no_decoys)
    lower, upper = np.quantile(values, [0.25, 0.75])
    return doubts, ((lower - values) / max(upper - lower, 1.0) - FENCE) * judged

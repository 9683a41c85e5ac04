"""What camera drift would cost a model, and what more images would gain it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.features.disturbances import FRAMING
from featcomb_app.learning import steadiness
from featcomb_app.learning.candidates import among
from featcomb_app.learning.solvers.least_squares import LeastSquares
from featcomb_app.learning.targets.target import Target
from featcomb_app.model.summary import (
    DriftResult,
    LearningPoint,
    TrainingSummary,
)

#: A model is sensitive to a kind of drift that costs this much, or on few copies more than chance would.
SENSITIVE_FALL = 0.05


def is_sensitive(fall: float, copies: int) -> bool:
    return bool(fall > max(SENSITIVE_FALL, 0.7 / copies**0.5))


def with_outlook(
    summary: TrainingSummary,
    kernel: Floats,
    sampled: Target,
    ridge: float,
    kinds: Mapping[str, NDArray],
    mattering: list[str],
) -> TrainingSummary:
    """With what drift would cost, and fewer images.

    Both are measured on the sample, as falls from the estimate.
    """
    if not summary.learning_curve or not sampled.judged.any():
        return summary
    (whole,) = summary.learning_curve
    aside = [kind for kind in FRAMING if kind in kinds]
    falls = steadiness.falls_under_drift(kernel.copy(), sampled, ridge, kinds, mattering, aside)
    drift = [
        DriftResult(
            kind,
            float(np.clip(whole.accuracy - fall, 0, whole.accuracy)),
            matters=kind in mattering,
            is_sensitive=is_sensitive(fall, copies),
        )
        for kind, (fall, copies) in falls.items()
    ]
    rows = sampled.originals[:1024]
    curve = _learning_curve(among(kernel, rows), sampled.part(rows), ridge)
    # The sample's own scores are flattered by selection; where it holds most of the images, that shows.
    bias = curve.pop().accuracy - whole.accuracy if len(rows) > 0.7 * whole.images else 0
    curve = [replace(point, accuracy=float(np.clip(point.accuracy - bias, 0, 1))) for point in curve]
    return replace(summary, drift=drift, learning_curve=[*curve, whole])


def _learning_curve(kernel: Floats, target: Target, ridge: float) -> list[LearningPoint]:
    """Every image is scored by fits to each quarter of the others, to each half, and to all."""
    places = np.argsort(np.argsort(target.strata, kind="stable"), kind="stable")
    rows, alike = np.flatnonzero(target.judged), np.zeros((len(target), 1), np.float32)

    def accuracy(heard: NDArray) -> float:
        scores = LeastSquares(kernel.copy(), target, ridge, heard).held_out[rows]
        return target.accuracy(rows, target.calibrate(rows, scores, alike[rows])(scores, alike[rows]))

    return (
        [
            LearningPoint(
                len(target) // count,
                float(np.mean([accuracy(places % count == part) for part in range(count)])),
            )
            for count in (4, 2, 1)
            if count == 1 or len(target) >= 2 * count * target.stratum_count
        ]
        if len(rows)
        else [LearningPoint(len(target), 0.0)]
    )

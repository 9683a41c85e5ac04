"""The one-versus-all support vector machine on a precomputed kernel.

The solver is sequential minimal optimisation with libsvm's second-order choice of pairs and its stopping
rule. It reads kernel rows in place, so a call costs nothing beyond its steps.
"""

import logging
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled, subroutine

logger = logging.getLogger(__name__)

COST = 1000.0
TOLERANCE = 1e-3

_MAX_STEPS_PER_IMAGE = 1000
_LEAST_STEP_LIMIT = 1_000_000
_BLOCKED = np.float32(1e30)
_MIN_CURVATURE = np.float32(1e-12)


class BinarySvm(NamedTuple):
    coefficients: NDArray[np.float64]
    """One an image: its dual variable times its sign."""
    bias: float
    scores: Floats
    """`kernel @ coefficients + bias`, also for the images that were left out."""
    steps: int


def class_signs(labels: NDArray[np.integer], class_count: int) -> Floats:
    """The `(class_count, n)` one-versus-all targets: 1 in the class, -1 outside it."""
    return np.where(labels == np.arange(class_count)[:, None], np.float32(1), np.float32(-1))


def fit_binary_svm(
    kernel: NDArray[np.floating],
    signs: NDArray[np.floating],
    *,
    cost: float = COST,
    start: NDArray[np.float64] | None = None,
    tolerance: float = TOLERANCE,
) -> BinarySvm:
    """Separate the images of sign 1 from those of sign -1, leaving out those of sign 0.

    `kernel` is symmetric, `(n, n)`. `start` holds the coefficients of a solution for the same signs and cost
    on a similar kernel. If every image has one sign, the result is that constant. At the step limit it logs a
    warning, and returns the best solution so far.
    """
    kernel = np.ascontiguousarray(kernel, dtype=np.float32)
    signs = np.ascontiguousarray(signs, dtype=np.float32)
    coefficients = np.zeros(len(signs)) if start is None else np.array(start, dtype=np.float64)
    limits = signs.astype(np.float64) * cost
    lower, upper = np.minimum(limits, 0), np.maximum(limits, 0)
    residuals = signs.copy()
    limit = max(_MAX_STEPS_PER_IMAGE * len(signs), _LEAST_STEP_LIMIT)
    steps = _optimise(
        kernel, kernel.diagonal().copy(), lower, upper, coefficients, residuals, tolerance, limit
    )
    if steps == limit:
        logger.warning(
            "An SVM stopped at its step limit, so its scores are approximate. "
            "Look for nearly identical images with different labels."
        )
    bias = _bias(residuals, coefficients < upper, coefficients > lower)
    return BinarySvm(coefficients, bias, signs - residuals + np.float32(bias), steps)


def fit_svm(
    kernel: NDArray[np.floating], labels: NDArray[np.integer], class_count: int, *, cost: float = COST
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Coefficients `(n, class_count)` and bias `(class_count,)`: scores are `kernel @ coefficients + bias`.

    A class with no image scores -1 everywhere.
    """
    kernel = np.ascontiguousarray(kernel, dtype=np.float32)
    svms = [fit_binary_svm(kernel, signs, cost=cost) for signs in class_signs(labels, class_count)]
    return (
        np.column_stack([svm.coefficients for svm in svms]),
        np.array([svm.bias for svm in svms]),
    )


def held_out_svm_scores(
    kernel: NDArray[np.floating],
    labels: NDArray[np.integer],
    class_count: int,
    folds: NDArray[np.integer],
    *,
    cost: float = COST,
) -> NDArray[np.float64]:
    """The `(n, class_count)` scores of each image under the SVM trained on the other folds."""
    kernel = np.ascontiguousarray(kernel, dtype=np.float32)
    held_out_masks = [folds == fold for fold in np.unique(folds)]
    scores = np.empty((len(labels), class_count))
    # Folds of one class share support vectors, whose rows then stay in the cache.
    for label, signs in enumerate(class_signs(labels, class_count)):
        for held_out in held_out_masks:
            scores[held_out, label] = fit_binary_svm(kernel, signs * ~held_out, cost=cost).scores[held_out]
    return scores


def _bias(residuals: Floats, can_rise: NDArray[np.bool_], can_fall: NDArray[np.bool_]) -> float:
    """The residual of the images on the margin or, with none there, the middle of the range allowed."""
    on_margin = can_rise & can_fall
    if on_margin.any():
        return float(residuals[on_margin].mean())
    ends = [end(residuals[side]) for end, side in ((np.max, can_rise), (np.min, can_fall)) if side.any()]
    return float(np.mean(ends)) if ends else -1.0


@compiled
def _optimise(
    kernel: Floats,
    diagonal: Floats,
    lower: NDArray[np.float64],
    upper: NDArray[np.float64],
    coefficients: NDArray[np.float64],
    residuals: Floats,
    tolerance: float,
    limit: int,
) -> int:
    """Maximise `signs @ a - a @ kernel @ a / 2` over `a` within bounds and of sum zero; count the steps.

    `coefficients` is `a`. `residuals` arrives as the signs and leaves as the gradient, `signs - kernel @ a`.
    """
    count = len(coefficients)
    # Adding a barrier, where a test would branch, keeps the scans in vector instructions.
    rise_barrier, fall_barrier = np.empty(count, np.float32), np.empty(count, np.float32)
    for i in range(count):
        rise_barrier[i] = 0 if coefficients[i] < upper[i] else _BLOCKED
        fall_barrier[i] = 0 if coefficients[i] > lower[i] else _BLOCKED
        if coefficients[i] != 0:
            coefficient = np.float32(coefficients[i])
            for k in range(count):
                residuals[k] -= coefficient * kernel[i, k]

    rising = falling = 0
    step = 0.0
    for steps in range(limit + 1):
        best = -(2**63)
        for k in range(count):
            residual = residuals[k] - np.float32(step) * (kernel[rising, k] - kernel[falling, k])
            residuals[k] = residual
            best = max(best, _ranked(residual - rise_barrier[k], k))
        rising = best & 0xFFFFFFFF
        top = residuals[rising] - rise_barrier[rising]
        own_similarity = diagonal[rising]

        best = -(2**63)
        violated: np.bool_ = np.False_
        for k in range(count):
            slope = max(top - residuals[k] - fall_barrier[k], np.float32(0))
            curvature = max(own_similarity + diagonal[k] - np.float32(2) * kernel[rising, k], _MIN_CURVATURE)
            violated |= slope > np.float32(tolerance)
            best = max(best, _ranked(slope * slope / curvature, k))
        if not violated or steps == limit:
            break
        falling = best & 0xFFFFFFFF

        curvature = max(own_similarity + diagonal[falling] - 2 * kernel[rising, falling], _MIN_CURVATURE)
        room_above = upper[rising] - coefficients[rising]
        room_below = coefficients[falling] - lower[falling]
        step = min((top - residuals[falling]) / curvature, room_above, room_below)
        coefficients[rising] = upper[rising] if step == room_above else coefficients[rising] + step
        coefficients[falling] = lower[falling] if step == room_below else coefficients[falling] - step
        for i in (rising, falling):
            rise_barrier[i] = 0 if coefficients[i] < upper[i] else _BLOCKED
            fall_barrier[i] = 0 if coefficients[i] > lower[i] else _BLOCKED
    return steps


@subroutine
def _ranked(value: np.float32, index: int) -> np.int64:
    """An integer that sorts as `value` and ends in `index`: unlike an arg-max, its maximum vectorises."""
    bits = np.int64(np.float32(value).view(np.int32))
    return ((bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32) | index

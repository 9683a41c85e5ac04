"""SimpleMKL (Rakotomamonjy, Bach, Canu and Grandvalet, 2008), with kernel weights for each class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.baselines.problem import Problem, weighted_sum
from featcomb_app.learning.solvers.svm import TOLERANCE, BinarySvm, class_signs, fit_binary_svm

_RELATIVE_GAP = 0.01
_MAX_DESCENTS = 200
_MAX_BACKTRACKS = 8
_NEAR_MARGIN = 0.1


class _Point(NamedTuple):
    """Kernel weights, with the SVM that they give."""

    weights: NDArray[np.float64]
    kernel: Floats
    svm: BinarySvm
    objective: float


def simple_mkl(problem: Problem) -> NDArray[np.floating]:
    average = problem.train.mean(axis=0)
    duals = np.zeros((len(problem.train), len(problem.labels), problem.class_count), dtype=np.float32)
    scores = np.zeros((problem.test.shape[1], problem.class_count))
    for label, signs in enumerate(class_signs(problem.labels, problem.class_count)):
        weights, coefficients, bias = fit_mkl(problem.train, signs, fit_binary_svm(average, signs))
        duals[:, :, label] = np.outer(weights, coefficients)
        scores[:, label] = bias
    for kernel, dual in zip(problem.test, duals, strict=True):
        scores += kernel @ dual
    return scores


def fit_mkl(
    kernels: Floats, signs: Floats, averaged: BinarySvm
) -> tuple[NDArray[np.float64], NDArray[np.float64], float]:
    """The weights on the simplex that minimise the SVM's objective, and that SVM's coefficients and bias.

    `averaged` is the SVM at equal weights. Only images near its margin enter the descent; any other that
    ends up inside the margin joins them, and the descent goes on.
    """
    weights = np.full(len(kernels), 1 / len(kernels))
    coefficients, bias = averaged.coefficients.copy(), averaged.bias
    margins = signs * averaged.scores
    working = coefficients != 0
    while working.any():
        working |= margins < 1 + _NEAR_MARGIN
        images = np.flatnonzero(working)
        among = np.array([kernel[images].take(images, axis=1) for kernel in kernels])
        point = _minimise(among, signs[images], weights, coefficients[images])
        weights, coefficients[images], bias = point.weights, point.svm.coefficients, point.svm.bias

        support = np.flatnonzero(coefficients)
        duals = coefficients[support].astype(np.float32)
        scores = sum(weights[m] * (duals @ kernels[m, support]) for m in np.flatnonzero(weights))
        margins = signs * (scores + bias)
        if (margins[~working] >= 1 - TOLERANCE).all():
            break
    return weights, coefficients, bias


def _minimise(
    kernels: Floats,
    signs: Floats,
    weights: NDArray[np.float64],
    start: NDArray[np.float64],
) -> _Point:
    point = _solve(weights, weighted_sum(weights, kernels), signs, start)
    for _ in range(_MAX_DESCENTS):
        duals = point.svm.coefficients.astype(np.float32)
        gradient = -0.5 * ((kernels @ duals) @ point.svm.coefficients)
        if point.weights @ gradient - gradient.min() <= _RELATIVE_GAP * point.objective:
            break
        previous, point = point, _descend(point, gradient, kernels, signs)
        if point is previous:
            break
    return point


def _descend(point: _Point, gradient: NDArray[np.float64], kernels: Floats, signs: Floats) -> _Point:
    """Follow the reduced gradient, sliding along each face of the simplex that it meets while that helps."""
    largest = point.weights.argmax()
    direction = gradient[largest] - gradient
    while point.weights[largest] > 0:
        direction[(point.weights == 0) & (direction < 0)] = 0
        direction[largest] = 0
        direction[largest] = -direction.sum()
        falling = np.flatnonzero(direction < 0)
        if not len(falling):
            break
        reach = point.weights[falling] / -direction[falling]
        weights = np.maximum(point.weights + reach.min() * direction, 0)
        weights[falling[reach.argmin()]] = 0
        far = _solve(weights, weighted_sum(weights, kernels), signs, point.svm.coefficients)
        if far.objective > point.objective:
            return _search_line(point, far, signs)
        point = far
    return point


def _search_line(near: _Point, far: _Point, signs: Floats) -> _Point:
    """Back off from `far` to the bottom of a fitted parabola until the objective is below `near`'s."""
    duals = near.svm.coefficients.astype(np.float32)
    for _ in range(_MAX_BACKTRACKS):
        change = far.kernel - near.kernel
        slope = -0.5 * float(duals @ change @ duals)
        if slope >= 0:
            break
        step = max(0.05, -slope / (2 * (far.objective - near.objective - slope)))
        weights = near.weights + step * (far.weights - near.weights)
        far = _solve(weights, near.kernel + step * change, signs, near.svm.coefficients)
        if far.objective < near.objective:
            return far
    return near


def _solve(
    weights: NDArray[np.float64],
    kernel: Floats,
    signs: Floats,
    start: NDArray[np.float64],
) -> _Point:
    svm = fit_binary_svm(kernel, signs, start=start)
    # The bias in the scores cancels, because the coefficients sum to zero.
    return _Point(weights, kernel, svm, float(svm.coefficients @ (signs - svm.scores / 2)))

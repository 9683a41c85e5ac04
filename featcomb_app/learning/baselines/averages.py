"""Means of the kernels, with weights that are fixed before the SVM is trained."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.baselines.problem import (
    Problem,
    held_out_accuracies,
    svm_scores,
    weighted_svm_scores,
)
from featcomb_app.learning.selection.dominant_sets import discriminative_power


def best_single(problem: Problem) -> NDArray[np.floating]:
    """All the weight on the kernel with the best cross-validated accuracy."""
    best = held_out_accuracies(problem).argmax()
    return svm_scores(problem, problem.train[best], problem.test[best])


def average(problem: Problem) -> NDArray[np.floating]:
    """Equal weights."""
    return weighted_svm_scores(problem, np.ones(len(problem.train)))


def cv_weights(problem: Problem) -> NDArray[np.floating]:
    """Weights in proportion to each kernel's cross-validated accuracy."""
    return weighted_svm_scores(problem, held_out_accuracies(problem))


def dominant_set_weights(problem: Problem) -> NDArray[np.floating]:
    """Weights in proportion to the score that IAC ranks by."""
    powers = [discriminative_power(np.maximum(kernel, 0), problem.labels) for kernel in problem.train]
    return weighted_svm_scores(problem, np.array(powers))


def product(problem: Problem) -> NDArray[np.floating]:
    return svm_scores(problem, geometric_mean(problem.train), geometric_mean(problem.test))


def geometric_mean(kernels: Floats) -> Floats:
    """Taken through logarithms, since the product of dozens of kernels underflows."""
    total = np.zeros_like(kernels[0])
    with np.errstate(divide="ignore"):
        for kernel in kernels:
            total += np.log(np.maximum(kernel, 0))  # A linear kernel can dip below zero.
    return np.exp(total / len(kernels))

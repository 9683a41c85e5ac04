"""The geometric mean of the kernels."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.rivals.problem import Problem, svm_scores


def product(problem: Problem) -> NDArray[np.floating]:
    return svm_scores(problem, geometric_mean(problem.train), geometric_mean(problem.test))


def geometric_mean(kernels: Floats) -> Floats:
    """Taken through logarithms, since the product of dozens of kernels underflows."""
    total = np.zeros_like(kernels[0])
    with np.errstate(divide="ignore"):
        for kernel in kernels:
            total += np.log(np.maximum(kernel, 0))  # A linear kernel can dip below zero.
    return np.exp(total / len(kernels))

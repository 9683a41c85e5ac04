"""Arithmetic means of the kernels, with weights fixed before the SVM is trained."""

import numpy as np
from numpy.typing import NDArray

from featcomb_app.learning.rivals.problem import Problem, held_out_accuracies, weighted_svm_scores
from featcomb_app.learning.selection.dominant_sets import discriminative_power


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

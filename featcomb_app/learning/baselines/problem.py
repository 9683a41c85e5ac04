"""What every combiner is given, and the steps that several of them take."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.solvers.svm import fit_svm, held_out_svm_scores


@dataclass(frozen=True)
class Problem:
    #: Of shape (kernels, training images, training images), and (kernels, test images, training images).
    train: Floats
    test: Floats
    labels: NDArray[np.integer]
    class_count: int
    #: For whatever a combiner must estimate on held-out data. Images of one group share a fold.
    folds: NDArray[np.integer]
    seed: int
    groups: Indices | None = None


Combiner = Callable[[Problem], NDArray[np.floating]]
"""Learns from the training images and returns the `(n_test, class_count)` scores of the test images."""


def svm_scores(
    problem: Problem, train: NDArray[np.floating], test: NDArray[np.floating]
) -> NDArray[np.floating]:
    """The test scores of the SVM on one kernel."""
    coefficients, bias = fit_svm(train, problem.labels, problem.class_count)
    return test @ coefficients.astype(np.float32) + bias


def weighted_sum(weights: NDArray[np.floating], kernels: Floats) -> Floats:
    return np.tensordot(weights.astype(np.float32), kernels, axes=1)


def weighted_svm_scores(problem: Problem, weights: NDArray[np.floating]) -> NDArray[np.floating]:
    """The test scores of the SVM on a weighted mean of the kernels: the plain mean if all weights are 0."""
    shares = weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))
    return svm_scores(problem, weighted_sum(shares, problem.train), weighted_sum(shares, problem.test))


def held_out_scores(problem: Problem) -> Floats:
    """The `(n_kernels, n, class_count)` held-out scores of an SVM on each kernel alone."""
    scores = [
        held_out_svm_scores(kernel, problem.labels, problem.class_count, problem.folds)
        for kernel in problem.train
    ]
    return np.array(scores, dtype=np.float32)


def held_out_accuracies(problem: Problem) -> NDArray[np.float64]:
    """The cross-validated accuracy of each kernel alone."""
    return (held_out_scores(problem).argmax(axis=2) == problem.labels).mean(axis=1)

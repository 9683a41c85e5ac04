"""LP-beta and LP-B (Gehler and Nowozin, 2009): one SVM a kernel, mixed by a linear programme."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.baselines.margin_programme import MarginProgramme, mix
from featcomb_app.learning.baselines.problem import Problem, held_out_scores, svm_scores

# Largest first: it gives the smoothest problem to start from, and wins ties.
NU_CHOICES = (0.9, 0.7, 0.5, 0.3, 0.1)


def lp_beta(problem: Problem) -> NDArray[np.floating]:
    """One weight a kernel, shared by the classes."""
    return _boost(problem, weight_rows=1)


def lp_b(problem: Problem) -> NDArray[np.floating]:
    """One weight for each kernel and class."""
    return _boost(problem, weight_rows=problem.class_count)


def _boost(problem: Problem, *, weight_rows: int) -> NDArray[np.floating]:
    kernel_count = len(problem.train)
    weights = np.full((weight_rows, kernel_count), 1 / kernel_count)
    if kernel_count > 1 and problem.class_count > 1:
        # On their own training images the SVMs are all perfect, so the weights come from held-out scores.
        held_out = held_out_scores(problem).transpose(2, 0, 1)
        nu = _choose_nu(problem, held_out, weights)
        weights = MarginProgramme(held_out, problem.labels).solve(nu, weights)

    scores = np.zeros((problem.class_count, kernel_count, problem.test.shape[1]), dtype=np.float32)
    for used in np.flatnonzero(weights.any(axis=0)):
        scores[:, used] = svm_scores(problem, problem.train[used], problem.test[used]).T
    return mix(weights, scores).T


def _choose_nu(problem: Problem, held_out: Floats, start: NDArray[np.float64]) -> float:
    """The `nu` whose weights, learned on the other folds, classify most images correctly."""
    correct = np.zeros(len(NU_CHOICES))
    for fold in np.unique(problem.folds):
        in_fold = problem.folds == fold
        if in_fold.all():
            break
        programme = MarginProgramme(held_out[:, :, ~in_fold], problem.labels[~in_fold])
        held_out_fold = np.ascontiguousarray(held_out[:, :, in_fold])
        weights = start
        for choice, nu in enumerate(NU_CHOICES):
            weights = programme.approximate(nu, weights)
            correct[choice] += (mix(weights, held_out_fold).argmax(axis=0) == problem.labels[in_fold]).sum()
    return NU_CHOICES[correct.argmax()]

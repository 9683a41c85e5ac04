"""CG-Boost: every column of every kernel has a coefficient of its own."""

import numpy as np
from numpy.typing import NDArray

from featcomb_app.learning.baselines.problem import Problem
from featcomb_app.learning.solvers.svm import fit_svm


def cg_boost(problem: Problem) -> NDArray[np.floating]:
    """For each class, minimise `sum_m |a_m|^2 / 2 + C * hinge(sum_m K_m @ a_m + b)`.

    This is the 2-norm form of the model of Bi, Zhang and Bennett (2004). It is a linear SVM on the kernels'
    rows laid end to end, so it is solved in the dual, with all columns at once and none to generate.
    """
    # The bias absorbs the shift. Without it, the means would use up the precision of float32.
    means = problem.train.mean(axis=1)
    gram = np.zeros_like(problem.train[0])
    for kernel, mean in zip(problem.train, means, strict=True):
        centred = kernel - mean
        gram += centred @ centred.T
    duals, bias = fit_svm(gram, problem.labels, problem.class_count)

    scores = np.tile(bias, (problem.test.shape[1], 1))
    for train, test, mean in zip(problem.train, problem.test, means, strict=True):
        scores += (test - mean) @ ((train - mean).T @ duals.astype(np.float32))
    return scores

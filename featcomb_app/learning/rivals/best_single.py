"""No combination at all."""

import numpy as np
from numpy.typing import NDArray

from featcomb_app.learning.rivals.problem import Problem, held_out_accuracies, svm_scores


def best_single(problem: Problem) -> NDArray[np.floating]:
    """The SVM on the kernel with the best cross-validated accuracy."""
    best = held_out_accuracies(problem).argmax()
    return svm_scores(problem, problem.train[best], problem.test[best])

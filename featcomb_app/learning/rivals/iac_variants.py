"""The pipeline as a combiner among its rivals, under any of its methods."""

import numpy as np
from numpy.typing import NDArray

from featcomb_app.learning.candidates import KernelStack
from featcomb_app.learning.methods import Method
from featcomb_app.learning.pipeline import learn
from featcomb_app.learning.rivals.problem import Problem
from featcomb_app.learning.selection.iac import average
from featcomb_app.learning.targets.classes import ClassTarget


def by_pipeline(method: Method, problem: Problem) -> NDArray[np.floating]:
    groups = np.arange(len(problem.labels)) if problem.groups is None else problem.groups
    target = ClassTarget(problem.labels.astype(np.intp), groups, problem.class_count)
    learned = learn(
        KernelStack(problem.train, target.sample(method.sample_size)), target, method, seed=problem.seed
    )
    fit = learned.fit
    scores = average(problem.test, learned.selection.weights)[:, fit.stored] @ fit.coefficients + fit.bias
    return np.where(target.class_sizes > 0, learned.calibration(scores, np.empty(0)), -1)

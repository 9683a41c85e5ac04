"""IAC as a combiner among its rivals: the paper's, in any order, and the closed form."""

import numpy as np
from numpy.typing import NDArray

from featcomb_app.learning import pipeline as methods
from featcomb_app.learning.rivals.problem import Problem, weighted_svm_scores
from featcomb_app.learning.selection import closed_form, iac
from featcomb_app.learning.targets.classes import Task


def ordered_iac(problem: Problem, *, order: str) -> NDArray[np.floating]:
    # With the folds as its groups, the selection cross-validates on the same folds as the rivals.
    task = Task(problem.labels.astype(np.intp), problem.folds.astype(np.intp), problem.class_count)
    return weighted_svm_scores(
        problem, iac.select(problem.train, task, seed=problem.seed, order=order).weights
    )


def closed_form_iac(problem: Problem) -> NDArray[np.floating]:
    task = Task(problem.labels.astype(np.intp), np.arange(len(problem.labels)), problem.class_count)
    rows = task.sample(closed_form.SAMPLE)
    sampled = np.array([kernel[np.ix_(rows, rows)] for kernel in problem.train])
    selection = closed_form.select(sampled, task.part(rows).compact()[0], seed=problem.seed)
    weights = selection.weights
    coefficients, bias, held_out = methods.fit(
        "default", iac.average(problem.train, weights), task, problem.seed, selection.ridge
    )
    scores = iac.average(problem.test, weights) @ coefficients + bias
    return np.where(task.class_sizes > 0, task.judge(held_out).calibration.levelled(scores), -1)

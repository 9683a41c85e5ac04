"""Which labels and images of a training set the others speak against."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.familiarity import Familiarity, resemblances
from featcomb_app.learning.solvers.least_squares import LeastSquares, class_targets, joint_groups
from featcomb_app.learning.targets.classes import Task

ROUNDS = 4
#: Tukey's fence, in interquartile ranges below the lower quartile.
FENCE = 1.5


def examine(kernel: Floats, task: Task, ridge: float) -> tuple[Floats, NDArray[np.float64]]:
    """Each image's class probabilities as the other images see it, and how far it lies apart from them.

    Wrong labels mislead about their neighbours too. So each round replaces every label by the belief
    that follows from it and from the other images, which also estimates the share of wrong labels.
    The kernel is overwritten.
    """
    likeness = resemblances(kernel, task, task.groups)
    given = np.eye(task.class_count, dtype=np.float32)[task.labels]
    fit = LeastSquares(kernel, class_targets(task.labels, task.class_count), joint_groups(task.groups), ridge)
    calibration, wrong_share = task.judge(fit.fair_scores).calibration, 0.05
    for _ in range(ROUNDS):
        priors = np.where(given, 1 - wrong_share, wrong_share / (task.class_count - 1))
        beliefs = np.where(task.judged[:, None], calibration.probabilities(fit.fair_scores) * priors, given)
        beliefs = (beliefs / beliefs.sum(axis=1, keepdims=True)).astype(np.float32)
        wrong_share = float(np.clip(1 - (beliefs * given).sum(axis=1).mean(), 1e-3, 0.3))
        fit.fit(beliefs - np.float32(1 / task.class_count))
        calibration = (
            Task(beliefs.argmax(axis=1), task.groups, task.class_count).judge(fit.fair_scores).calibration
        )
    return calibration.probabilities(fit.fair_scores), _apartness(
        calibration.levelled(fit.fair_scores), likeness, task
    )


def _apartness(scores: Floats, likeness: Floats, task: Task) -> NDArray[np.float64]:
    """How far below the fence an image's familiarity is; above zero is an outlier."""
    judged, no_decoys = task.judged, np.zeros(len(task), np.float32)
    familiarity = Familiarity.fit(scores[judged], likeness[judged], no_decoys[judged], task.labels[judged])
    values = familiarity(scores, likeness, no_decoys)
    lower, upper = np.quantile(values, [0.25, 0.75])
    return ((lower - values) / max(upper - lower, 1.0) - FENCE) * task.judged

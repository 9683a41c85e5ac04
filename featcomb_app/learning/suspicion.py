"""Which labels and images of a training set the others speak against."""

import numpy as np
from numpy.typing import NDArray

from featcomb_app.learning.blocks import blocks
from featcomb_app.learning.least_squares import LeastSquares, class_targets, joint_groups
from featcomb_app.learning.task import Floats, Task

ROUNDS = 4
NEIGHBOURS = 3
#: Tukey's fence, in interquartile ranges below the lower quartile.
FENCE = 1.5


def held_out_probabilities(kernel: Floats, task: Task) -> Floats:
    """Each image's class probabilities as the other images see it. The kernel is overwritten.

    Wrong labels mislead about their neighbours too. So each round replaces every label by the belief
    that follows from it and from the other images, which also estimates the share of wrong labels.
    """
    given = np.eye(task.class_count, dtype=np.float32)[task.labels]
    fit = LeastSquares(kernel, class_targets(task.labels, task.class_count), joint_groups(task.groups))
    probabilities = task.judge(fit.held_out).calibration.probabilities(fit.held_out)
    wrong_share = 0.05
    for _ in range(ROUNDS if task.judged.any() else 0):
        beliefs = probabilities * np.where(given, 1 - wrong_share, wrong_share / (task.class_count - 1))
        beliefs = np.where(task.judged[:, None], beliefs / beliefs.sum(axis=1, keepdims=True), given).astype(
            np.float32
        )
        wrong_share = float(np.clip(1 - (beliefs * given).sum(axis=1).mean(), 1e-3, 0.3))
        fit.fit(beliefs - np.float32(1 / task.class_count))
        believed = Task(beliefs.argmax(axis=1), task.groups, task.class_count)
        probabilities = believed.judge(fit.held_out).calibration.probabilities(fit.held_out)
    return probabilities


def isolation(kernel: Floats, copies: NDArray[np.intp]) -> NDArray[np.float64]:
    """How far each image is beyond the fence for its distance to its nearest others; above 0 is an outlier."""
    near = np.empty(len(kernel))
    for rows in blocks(len(kernel), 512):
        others = np.where(copies[rows, None] == copies, kernel[rows].min(axis=1, keepdims=True), kernel[rows])
        near[rows] = np.sort(others, axis=1)[:, -NEIGHBOURS:].mean(axis=1)
    lower, upper = np.quantile(near, [0.25, 0.75])
    return (lower - near) / max(upper - lower, 1e-3) - FENCE

"""Which selection and which classifier a preset uses: the paper's, or for any other the closed form."""

from collections.abc import Sequence

from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.costs import Costs
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.selection import closed_form, iac
from featcomb_app.learning.solvers.least_squares import LeastSquares, class_targets, joint_groups
from featcomb_app.learning.solvers.svm import fit_svm
from featcomb_app.learning.targets.classes import Task

#: The paper selects on all the training images. Past this many, its preset takes a sample too.
PAPER_SAMPLE = 3200


def sample_size(preset: str) -> int:
    return PAPER_SAMPLE if preset == "paper" else closed_form.SAMPLE


def select(
    preset: str,
    kernels: Floats,
    task: Task,
    seed: int,
    mapper: Map,
    *,
    costs: Costs | None = None,
    favoured: Sequence[int] = (),
    estimate: bool = False,
) -> iac.Selection:
    if preset == "paper":
        return iac.select(kernels, task, seed=seed, estimate=estimate, mapper=mapper)
    return closed_form.select(
        kernels, task, seed=seed, costs=costs, favoured=favoured, estimate=estimate, mapper=mapper
    )


def fit(preset: str, kernel: Floats, task: Task, seed: int, ridge: float) -> tuple[NDArray, NDArray, NDArray]:
    """Coefficients, bias and held-out scores. The kernel may be overwritten."""
    if preset == "paper":
        return *fit_svm(kernel, task.labels, task.class_count), iac.svm_scorer(task, seed)(kernel)
    solution = LeastSquares(
        kernel, class_targets(task.labels, task.class_count), joint_groups(task.groups), ridge
    )
    return solution.coefficients, solution.bias, solution.fair_scores

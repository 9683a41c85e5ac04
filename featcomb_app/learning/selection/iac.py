"""The improved averaging combination: rank the kernels, add them in order, and keep the peak.

This is the paper's form (Wei, Wang and Wang 2015, section 3), with the peak found by cross-validation.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.selection.dominant_sets import discriminative_power
from featcomb_app.learning.selection.orders import ORDERS
from featcomb_app.learning.solvers.least_squares import RIDGE
from featcomb_app.learning.solvers.svm import held_out_svm_scores
from featcomb_app.learning.targets.target import Performance, Target

FOLDS = 5
DOMINANT_SET_ORDER = "dominant-set"


@dataclass(frozen=True)
class Curve:
    order: Indices
    #: The performance after each kernel of the order has been added.
    performances: list[Performance]


@dataclass(frozen=True)
class Selection:
    #: The share of each kernel in the final average.
    weights: Floats
    #: Each image's held-out scores under the chosen weights, less those under weights chosen without it.
    selection_bias: Floats
    #: For the least-squares SVM.
    ridge: float = RIDGE
    #: How the weights came about, unless they were given. ``singles`` are each kernel's alone.
    powers: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    singles: list[Performance] | None = None
    curves: dict[str, Curve] = field(default_factory=dict)
    winner: str = DOMINANT_SET_ORDER
    peak: int = 0
    #: The held-out scores at the peak, where selection had to work them out.
    held_out: NDArray | None = None


def average(kernels: Floats, weights: NDArray) -> Floats:
    """Equation 5, where the weights are one up to the peak and zero beyond it."""
    total = np.zeros(kernels.shape[1:], np.float32)
    for index in np.flatnonzero(weights):
        total += np.float32(weights[index] / weights.sum()) * kernels[index]
    return total


def first(order: Indices, count: int, weights: NDArray) -> NDArray:
    """The weights of the first ``count`` kernels of an order, and zero for the rest."""
    return weights * np.isin(np.arange(len(weights)), order[:count])


def running_averages(kernels: Floats, order: Indices, weights: NDArray) -> Iterator[Floats]:
    """The average after each kernel of the order has joined it."""
    total = np.zeros(kernels.shape[1:], np.float32)
    for index, weight_so_far in zip(order, np.cumsum(weights[order]), strict=True):
        total += np.float32(weights[index]) * kernels[index]
        yield total * np.float32(1 / weight_so_far)


def power(kernel: Floats, target: Target) -> float:
    # A linear kernel can dip below zero, and replicator dynamics can't take that.
    return discriminative_power(np.maximum(kernel, 0), target.strata)


def svm_scorer(target: Target, seed: int) -> Callable[[Floats], NDArray]:
    """Gives a kernel's cross-validated scores."""
    folds = stratified_folds(target.strata, target.groups, count=FOLDS, seed=seed)
    return lambda kernel: held_out_svm_scores(kernel, target.strata, target.stratum_count, folds)


def select(
    kernels: Floats,
    target: Target,
    *,
    seed: int,
    order: str = "descending",
    estimate: bool = False,
    mapper: Map = map,
) -> Selection:
    """Without ``estimate``, its bias is left at zero."""
    powers = np.array(list(mapper(lambda kernel: power(kernel, target), kernels)))
    ranking, equal = ORDERS[order](powers, seed), np.ones(len(kernels), np.float32)
    scores = list(mapper(svm_scorer(target, seed), running_averages(kernels, ranking, equal)))
    performances = [target.score(held_out) for held_out in scores]
    peak = _peak(performances) if target.scorable.any() else len(kernels)

    selection_bias = np.zeros(scores[0].shape, np.float32)
    folds = stratified_folds(target.strata, target.groups, count=FOLDS, seed=seed)
    for inside in (folds == fold for fold in np.unique(folds) if estimate):
        if (others := target.subset(~inside)).scorable.any():
            out_of_fold_peak = _peak([others.score(held_out[~inside]) for held_out in scores])
            selection_bias[inside] = (scores[peak - 1] - scores[out_of_fold_peak - 1])[inside]
    curves, at_peak = {DOMINANT_SET_ORDER: Curve(ranking, performances)}, scores[peak - 1]
    weights = first(ranking, peak, equal) / peak
    return Selection(weights, selection_bias, powers=powers, curves=curves, peak=peak, held_out=at_peak)


def _peak(performances: list[Performance]) -> int:
    """How many kernels give the best accuracy. Small sets tie often, and then log loss decides."""
    return 1 + min(
        range(len(performances)), key=lambda at: (-round(performances[at].accuracy, 9), performances[at].loss)
    )

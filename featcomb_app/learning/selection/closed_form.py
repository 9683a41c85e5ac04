"""The default form of IAC: a weighted average, scored by the least-squares SVM's leave-one-out loss."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.candidates import among
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.selection import iac
from featcomb_app.learning.selection.iac import DOMINANT_SET_ORDER, Curve, Selection, running_averages
from featcomb_app.learning.selection.orders import descending
from featcomb_app.learning.selection.trials import Trials
from featcomb_app.learning.targets.target import Performance, Target

LEAVE_ONE_OUT_ORDER = "leave-one-out"
#: The images that dominant sets are found among.
DOMINANT_SET_SAMPLE = 250
#: Selection is repeated without each of so many folds, to measure its optimistic bias.
BIAS_FOLDS = 3
#: The share that favoured kernels start with, if they look no worse than most: few images can't show more.
FAVOURED_SHARE = 0.6


def select(
    trials: Trials, *, seed: int, favoured: Sequence[int] = (), estimate: bool = False, mapper: Map = map
) -> Selection:
    """``favoured`` kernels are known to be strong. Without ``estimate``, the bias is left at zero."""
    kernels, target = trials.kernels, trials.target
    folds = stratified_folds(target.strata, target.groups, count=BIAS_FOLDS, seed=seed)
    insides = [
        folds == fold for fold in np.unique(folds) if estimate and target.subset(folds != fold).scorable.any()
    ]
    few = target.sample(DOMINANT_SET_SAMPLE)

    def score(kernel: Floats) -> tuple[float, Performance]:
        return iac.power(kernel[np.ix_(few, few)], target.subset(few)), trials.score(kernel.copy())

    # None of these waits for another, so they share the cores.
    jobs: list[Callable[[], object]] = [lambda: trials.tuned(starting_weights(kernels, target, favoured))]
    jobs += [partial(_out_of_fold_scores, trials, favoured, inside) for inside in insides]
    jobs += [partial(score, kernel) for kernel in kernels]
    (tuned, weights), *results = mapper(lambda job: job(), jobs)
    powers = np.array([power for power, _ in results[len(insides) :]])
    singles = [performance for _, performance in results[len(insides) :]]

    single_losses = np.array(list(map(trials.priced, singles, np.eye(len(kernels)))))
    orders = {
        LEAVE_ONE_OUT_ORDER: descending(-single_losses, seed),
        DOMINANT_SET_ORDER: descending(powers, seed),
    }
    curves = {
        name: Curve(order, list(mapper(tuned.score, running_averages(kernels, order, weights))))
        for name, order in orders.items()
    }
    winner, peak = LEAVE_ONE_OUT_ORDER, len(kernels)
    if target.scorable.any():
        losses = {
            (name, count): round(performance.loss * tuned.caution(kept), 5)
            for name, curve in curves.items()
            for count, (performance, kept) in enumerate(
                zip(curve.performances, np.cumsum(weights[curve.order]), strict=True), 1
            )
        }
        winner, peak = min(losses, key=losses.__getitem__)
        tuned, weights = tuned.thinned(iac.first(orders[winner], peak, weights))

    selection_bias = np.zeros_like(target.encoded)
    if insides:
        held_out = tuned.fit(weights).debiased_scores
        for inside, out_of_fold in zip(insides, results, strict=False):
            selection_bias[inside] = held_out[inside] - out_of_fold
    return Selection(
        weights.astype(np.float32), selection_bias, tuned.ridge, powers, singles, curves, winner, peak
    )


def _out_of_fold_scores(trials: Trials, favoured: Sequence[int], inside: NDArray[np.bool_]) -> Floats:
    """Held-out scores of some images, under weights that were chosen without them."""
    kernels = among(trials.kernels, np.flatnonzero(~inside))
    others = trials.target.subset(~inside)
    start = starting_weights(kernels, others, favoured)
    without_fold, weights = Trials(kernels, others, trials.costs).tuned(start)
    without_fold, weights = without_fold.thinned(weights)
    return replace(trials, ridge=without_fold.ridge).fit(weights).debiased_scores[inside]


def starting_weights(kernels: Floats, target: Target, favoured: Sequence[int] = ()) -> NDArray[np.float64]:
    """Each kernel's alignment with the labels, over its spread.

    A long vector's kernel varies less between pairs of images than a short one's, which would drown it.
    """
    counted = target.groups[:, None] != target.groups
    ideal = _centred(target.encoded @ target.encoded.T, counted)
    spreads, agreements = np.array(
        [(np.linalg.norm(one := _centred(kernel, counted)), np.vdot(one, ideal)) for kernel in kernels], float
    ).T
    if not target.scorable.any():
        agreements = spreads
    # A kernel that hardly varies at all tells nothing, and is not to be magnified.
    weights = np.maximum(agreements, 0) / (spreads**2 + (0.1 * np.median(spreads)) ** 2 + 1e-12)
    weights += 1e-3 * weights.max() + 1e-12
    promising = [at for at in favoured if weights[at] >= np.median(weights)]
    if own := weights[promising].sum():
        weights[promising] *= max(1, FAVOURED_SHARE / (1 - FAVOURED_SHARE) * (weights.sum() - own) / own)
    return weights / weights.sum()


def _centred(kernel: Floats, counted: NDArray[np.bool_]) -> Floats:
    """Less the means of its rows and columns, over the pairs that count; zero for the others."""
    masked = kernel * counted
    means = masked.sum(axis=1) / np.maximum(counted.sum(axis=1), 1).astype(np.float32)
    return (kernel - means - (means - means.mean())[:, None]) * counted

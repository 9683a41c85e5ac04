"""The default form of IAC: a weighted average, judged by the least-squares SVM's leave-one-out log loss."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from extractors.costs import Costs
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.iac import (
    DOMINANT_SET_ORDER,
    Curve,
    Selection,
    average,
    first,
    power,
    running_averages,
)
from featcomb_app.learning.least_squares import LeastSquares, class_targets, joint_groups
from featcomb_app.learning.orders import descending
from featcomb_app.learning.task import Floats, Task, Verdict

LEAVE_ONE_OUT_ORDER = "leave-one-out"
#: The images that selection looks at, and those of them that dominant sets are found among.
SAMPLE = 1024
DOMINANT_SET_SAMPLE = 250
#: Few and bounded steps keep the weights from fitting the noise of a small set.
WEIGHT_STEPS = 4
STEP_SIZE = 2.0
#: A kernel with less than this share of the heaviest one's weight is not worth a trial.
NEGLIGIBLE_WEIGHT = 0.04
#: A set that costs twice as much must have a loss lower by this many halvings.
PRICE = 0.07
#: Losses far below this differ by nothing that a user would see.
LOSS_FLOOR = 0.05
BLIND_FOLDS = 3


class Trials:
    """Held-out results of averages of a stack of kernels."""

    def __init__(self, kernels: Floats, task: Task, costs: Costs) -> None:
        self.kernels, self.task, self._costs = kernels, task, costs
        self._targets, self._joint = class_targets(task.labels, task.class_count), joint_groups(task.groups)

    def fit(self, weights: NDArray) -> LeastSquares:
        return LeastSquares(average(self.kernels, weights), self._targets, self._joint)

    def judge(self, kernel: Floats) -> Verdict:
        """Overwrites the kernel."""
        return self.task.judge(LeastSquares(kernel, self._targets, self._joint).held_out)

    def reweighted(self, weights: NDArray, steps: int) -> NDArray:
        """Exponentiated gradient descent on the logarithm of the held-out log loss."""
        task = self.task
        for _ in range(steps if np.count_nonzero(weights) > 1 else 0):
            weights = weights / weights.sum()
            fit = self.fit(weights)
            verdict = task.judge(fit.held_out)
            errors = verdict.calibration.probabilities(fit.held_out) - task.calibrator.targets
            pull = errors * (verdict.calibration.sharpness * task.weights[:, None]).astype(np.float32)
            by_entry = fit.kernel_gradient(pull)
            # Without its mean, the kernels' large common part does not drown the rest in rounding.
            by_entry -= by_entry.mean()
            slopes = np.array(
                [
                    np.vdot(kernel, by_entry) if weight else 0
                    for kernel, weight in zip(self.kernels, weights, strict=True)
                ]
            )
            relative = (slopes - slopes @ weights) / (verdict.log_loss + 1e-3)
            weights = weights * np.exp(np.clip(-STEP_SIZE * relative, -1, 1))
        return weights / weights.sum()

    def thinned(self, weights: NDArray) -> NDArray:
        """Without the work that does not pay: near a tie, the cheaper set is kept."""
        weights = weights * (weights >= NEGLIGIBLE_WEIGHT * weights.max())
        best = self._priced_trial(weights)
        # A shared step is saved only if all its users go, so those are tried together as well as alone.
        step_names = sorted({step for steps in self._costs.steps for step in steps})
        cuts = {tuple(name in steps for steps in self._costs.steps) for name in step_names}
        cuts |= set(map(tuple, np.eye(len(weights), dtype=bool).tolist()))
        untried = [np.array(cut) for cut in sorted(cuts)]
        while untried := [
            cut for cut in untried if 0 < np.count_nonzero(weights[cut]) < np.count_nonzero(weights)
        ]:
            losses = [
                weights[cut].sum() / (self._cost(weights) - self._cost(weights * ~cut)) for cut in untried
            ]
            if min(losses) > weights.sum() / self._cost(weights):  # What is left does more than its share.
                break
            without = weights * ~untried[int(np.argmin(losses))]
            untried = [cut for cut in untried if not np.array_equal(weights * ~cut, without)]
            if (trial := self._priced_trial(without)) <= best:
                weights, best = without, trial
        return self.reweighted(weights, 1)

    def _priced_trial(self, weights: NDArray) -> float:
        return (self.judge(average(self.kernels, weights)).log_loss + LOSS_FLOOR) * self._cost(
            weights
        ) ** PRICE

    def _cost(self, weights: NDArray) -> float:
        return self._costs(np.flatnonzero(weights).tolist())


def starting_weights(kernels: Floats) -> NDArray[np.float64]:
    """Weights under which all kernels vary equally between pairs of images.

    A long vector's kernel varies less than a short one's, which would otherwise drown it.
    """
    spreads = np.array([_spread(kernel) for kernel in kernels])
    # A kernel that hardly varies at all tells nothing, and is not to be magnified.
    weights = spreads / (spreads**2 + (0.1 * np.median(spreads)) ** 2 + 1e-12) + 1e-6
    return weights / weights.sum()


def _spread(kernel: Floats) -> float:
    means = kernel.mean(axis=1)
    centred = kernel - means - (means - means.mean())[:, None]
    np.fill_diagonal(centred, 0)
    return float(np.linalg.norm(centred)) / len(kernel)


def select(
    kernels: Floats,
    task: Task,
    *,
    seed: int,
    costs: Costs | None = None,
    estimate: bool = False,
    mapper: Map = map,
) -> Selection:
    """Without ``estimate``, the flattery is left at zero."""
    prices = costs or Costs.equal(len(kernels))
    trials = Trials(kernels, task, prices)
    start = starting_weights(kernels)
    can_judge = bool(task.judged.any())
    few = task.sample(DOMINANT_SET_SAMPLE)

    def score(kernel: Floats) -> tuple[float, Verdict]:
        return power(kernel[np.ix_(few, few)], task.part(few)), trials.judge(kernel.copy())

    def blind_scores(inside: NDArray[np.bool_]) -> Floats | None:
        others = np.flatnonzero(~inside)
        blind = Trials(np.array([kernel[others][:, others] for kernel in kernels]), task.part(others), prices)
        if not blind.task.judged.any():
            return None
        return trials.fit(blind.thinned(blind.reweighted(start, WEIGHT_STEPS))).held_out[inside]

    folds = stratified_folds(task.labels, task.groups, count=BLIND_FOLDS, seed=seed)
    insides = [folds == fold for fold in np.unique(folds)] if estimate and can_judge else []
    jobs: list[Callable[[], object]] = [partial(trials.reweighted, start, WEIGHT_STEPS * can_judge)]
    jobs += [partial(blind_scores, inside) for inside in insides] + [
        partial(score, kernel) for kernel in kernels
    ]
    weights, *results = mapper(lambda job: job(), jobs)
    powers, singles = zip(*results[len(insides) :], strict=True)

    orders = {
        LEAVE_ONE_OUT_ORDER: descending(-np.array([single.log_loss for single in singles]), seed),
        DOMINANT_SET_ORDER: descending(np.array(powers), seed),
    }
    curves = {
        name: Curve(order, list(mapper(trials.judge, running_averages(kernels, order, weights))))
        for name, order in orders.items()
    }
    winner, peak = LEAVE_ONE_OUT_ORDER, len(kernels)
    flattery = np.zeros((len(task), task.class_count), np.float32)
    if can_judge:
        points = [(name, count) for name in curves for count in range(1, len(kernels) + 1)]
        winner, peak = min(
            points, key=lambda point: round(curves[point[0]].verdicts[point[1] - 1].log_loss, 5)
        )
        weights = trials.thinned(first(orders[winner], peak, weights))
        held_out = trials.fit(weights).held_out
        for inside, blind in zip(insides, results, strict=False):
            if blind is not None:
                flattery[inside] = held_out[inside] - blind
    return Selection(
        weights.astype(np.float32), np.array(powers), list(singles), curves, winner, peak, flattery
    )

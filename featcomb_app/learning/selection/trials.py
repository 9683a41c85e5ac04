"""Trying weighted averages of a stack of kernels, by their leave-one-out results."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.costs import Costs
from featcomb_app.learning.selection.iac import average
from featcomb_app.learning.solvers.least_squares import RIDGE, LeastSquares
from featcomb_app.learning.targets.target import Performance, Target

#: Few and bounded steps keep the weights from fitting the noise of a small set.
WEIGHT_STEPS = 4
STEP_SIZE = 2.0
HALF_STEP_IMAGES = 100
#: Dropping weight must pay on this many images: on a small set, a broad average is the safer bet.
CAUTION = 15
#: A kernel with less than this share of the heaviest one's weight is not worth a trial.
NEGLIGIBLE_WEIGHT = 0.04
#: A set that costs twice as much must have a loss lower by this many halvings.
PRICE = 0.07
#: For overlapping classes and wrong labels. Each is taken only if it clearly beats the one before.
LARGER_RIDGES = (0.1, 0.4, 1.6)
CLEARLY = 0.99


@dataclass(frozen=True)
class Trials:
    kernels: Floats
    target: Target
    costs: Costs
    ridge: float = RIDGE

    def fit(self, weights: NDArray) -> LeastSquares:
        return self._solve(average(self.kernels, weights))

    def score(self, kernel: Floats) -> Performance:
        """Overwrites the kernel."""
        return self.target.score(self._solve(kernel).debiased_scores)

    def priced(self, performance: Performance, weights: NDArray) -> float:
        """The loss, raised a little by the cost, so that near a tie the cheaper set is better."""
        return (performance.loss + self.target.loss_floor) * self._cost(weights) ** PRICE

    def caution(self, kept: float) -> float:
        """A factor on the loss for keeping only this share of the weight: few images mislead by chance."""
        return float(np.exp(CAUTION * (1 - kept) / len(self.target.originals)))

    def tuned(self, weights: NDArray) -> tuple["Trials", NDArray]:
        """Better weights, and trials with the ridge that suits them."""
        if not self.target.scorable.any():
            return self, weights
        weights = self._stepped(weights)
        # The power leaves out the weak kernels, whose noise would otherwise stand in for a ridge.
        trials = self.with_best_ridge((weights / weights.max()) ** 8)
        for _ in range(WEIGHT_STEPS - 1):
            weights = trials._stepped(weights)
        return trials, weights

    def thinned(self, weights: NDArray) -> tuple["Trials", NDArray]:
        """The weights without the work that does not pay."""
        weights = weights * (weights >= NEGLIGIBLE_WEIGHT * weights.max())
        best, steps = self._trial(weights), self.costs.steps
        # A shared step is saved only if all its users go, so those are tried together as well as alone.
        cuts = {tuple(step in own for own in steps) for step in set().union(*steps)}
        cuts |= set(map(tuple, np.eye(len(weights), dtype=bool).tolist()))
        untried = [np.array(cut) for cut in sorted(cuts)]
        while untried := [cut for cut in untried if weights[cut].any() and weights[~cut].any()]:
            cost = self._cost(weights)
            worths = [weights[cut].sum() / (cost - self._cost(weights * ~cut)) for cut in untried]
            if min(worths) > weights.sum() / cost:  # All that is left does more than its share.
                break
            without = weights * ~untried[int(np.argmin(worths))]
            untried = [cut for cut in untried if not np.array_equal(weights * ~cut, without)]
            if (trial := self._trial(without)) * self.caution(without.sum() / weights.sum()) <= best:
                weights, best = without, trial
        trials = self.with_best_ridge(weights)
        return trials, trials._stepped(weights)

    def _stepped(self, weights: NDArray) -> NDArray:
        """One step of exponentiated gradient descent on the logarithm of the held-out loss."""
        weights, images = weights / weights.sum(), len(self.target.originals)
        fit = self.fit(weights)
        loss, gradient = self.target.loss_and_gradient(fit.debiased_scores)
        by_entry = fit.kernel_gradient(gradient)
        # Without its mean, the kernels' large common part does not drown the rest in rounding.
        by_entry -= by_entry.mean()
        slopes = np.zeros(len(weights))
        for index in np.flatnonzero(weights):
            slopes[index] = np.vdot(self.kernels[index], by_entry)
        size = STEP_SIZE * images / (images + HALF_STEP_IMAGES) / (loss + 1e-3)
        weights = weights * np.exp(np.clip(size * (slopes @ weights - slopes), -1, 1))
        return weights / weights.sum()

    def with_best_ridge(self, weights: NDArray) -> "Trials":
        best = replace(self, ridge=RIDGE)
        least = best._trial(weights)
        for ridge in LARGER_RIDGES:
            if (loss := replace(self, ridge=ridge)._trial(weights)) > CLEARLY * least:
                break
            best, least = replace(self, ridge=ridge), loss
        return best

    def _trial(self, weights: NDArray) -> float:
        return self.priced(self.score(average(self.kernels, weights)), weights)

    def _solve(self, kernel: Floats) -> LeastSquares:
        return LeastSquares(kernel, self.target, self.ridge)

    def _cost(self, weights: NDArray) -> float:
        return self.costs(np.flatnonzero(weights).tolist())

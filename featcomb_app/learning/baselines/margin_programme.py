"""The linear programme of multiclass LPBoost.

    maximise    rho - sum_i slack_i / (nu * n)
    subject to  mixed[label_i, i] - mixed[c, i] + slack_i >= rho    for each image i and other class c

Slacks are non-negative, and each row of weights is non-negative and sums to one. The optimum is the largest
mean that the lowest `nu * n` margins can have.

Scores are `(class_count, n_kernels, n)`. Weights are `(class_count, n_kernels)`, or one row for all classes.

Given whole to SciPy's `linprog`, one programme of 1,500 images, 15 classes and 8 kernels takes 20 to 30 times
the processor time of `solve`, and choosing `nu` takes 25 more of them. Hence the approximation and the cuts.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, linprog, minimize

from extractors.arrays import Floats, Indices

_SMOOTHING = 0.02
_FINE_SMOOTHING = 0.004
_NEARLY_BINDING = 0.02
_CLASSES_PER_ROUND = 4
_TOLERANCE = 1e-5


def mix(weights: NDArray[np.float64], scores: Floats) -> Floats:
    """The `(class_count, n)` weighted sums of the scores."""
    return (weights.astype(np.float32)[:, None, :] @ scores)[:, 0]


class MarginProgramme:
    def __init__(self, scores: Floats, labels: NDArray[np.integer]) -> None:
        self._scores = np.ascontiguousarray(scores)
        self._labels = labels
        self._own = (labels, np.arange(len(labels)))

    def approximate(
        self, nu: float, start: NDArray[np.float64], *, smoothing: float = _SMOOTHING
    ) -> NDArray[np.float64]:
        """Nearly optimal weights, at a fraction of the cost: each slack becomes a soft maximum."""

        def loss(variables: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            rho, raw = float(variables[0]), variables[1:].reshape(start.shape)
            weights = _normalised(raw)
            shortfalls = (rho - self._margins(weights)) / smoothing
            shortfalls[self._own] = 0  # Stands for the bound of zero on the slack.
            peaks = shortfalls.max(axis=0)
            duals = np.exp(np.maximum(shortfalls - peaks, -30))  # Subnormal numbers would be slow.
            totals = duals.sum(axis=0)
            slacks = smoothing * (peaks + np.log(totals))
            duals /= totals * (nu * len(totals))
            duals[self._own] = 0
            edges = self._edges(duals, len(start))
            slopes = ((edges * weights).sum(axis=1, keepdims=True) - edges) / _row_sums(raw)
            return float(slacks.mean(dtype=float) / nu - rho), np.append(duals.sum() - 1, slopes)

        variables = np.append(np.quantile(self._margins(start).min(axis=0), nu), start)
        bounds = Bounds(np.append(-np.inf, np.zeros(start.size)))
        options = {"maxfun": round(1 / smoothing), "ftol": 1e-6}
        result = minimize(loss, variables, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return _normalised(result.x[1:].reshape(start.shape))

    def solve(self, nu: float, start: NDArray[np.float64]) -> NDArray[np.float64]:
        """The optimal weights.

        HiGHS is given only the constraints and weights that matter near the approximate solution, then also
        those that its answer shows to be missing, until there are none.
        """
        weights = self.approximate(nu, self.approximate(nu, start), smoothing=_FINE_SMOOTHING)
        margins = self._margins(weights)
        lowest = margins.min(axis=0)
        pairs = _lowest_of(margins, np.minimum(lowest, np.quantile(lowest, nu)) + _NEARLY_BINDING)
        pairs[margins.argmin(axis=0), self._own[1]] = True
        free = weights > 0
        while True:
            weights, rho, duals = self._solve_restricted(nu, pairs, free)
            margins = self._margins(weights)
            enforced = np.minimum(np.where(pairs, margins, np.inf).min(axis=0), rho)
            edges = self._edges(duals, len(weights))
            wanted = edges > np.where(free, edges, -np.inf).max(axis=1, keepdims=True) + _TOLERANCE
            if not wanted.any() and (margins >= enforced - _TOLERANCE).all():
                return weights
            pairs |= _lowest_of(np.where(pairs, np.inf, margins), enforced + _NEARLY_BINDING / 4)
            free |= wanted

    def _margins(self, weights: NDArray[np.float64]) -> Floats:
        """How far each image's class leads each other class: `(class_count, n)`, infinite for its own."""
        mixed = mix(weights, self._scores)
        margins = mixed[self._own] - mixed
        margins[self._own] = np.inf
        return margins

    def _edges(self, duals: Floats, weight_rows: int) -> Floats:
        """The slope of `sum(duals * margins)` in each weight."""
        pulls = -duals
        pulls[self._own] = duals.sum(axis=0)
        edges = (self._scores @ pulls[:, :, None])[:, :, 0]
        return edges.sum(axis=0, keepdims=True) if weight_rows == 1 else edges

    def _solve_restricted(
        self, nu: float, pairs: NDArray[np.bool_], free: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float64], float, Floats]:
        """Weights, rho and duals, given only the (class, image) constraints `pairs` and the weights `free`.

        HiGHS gets the dual, which has far fewer rows: minimise the sum of each weight row's largest edge,
        over duals that sum to `nu * n` and to at most one an image.
        """
        other_classes, images = np.nonzero(pairs)
        weight_rows, image_count = len(free), len(self._labels)
        edges = self._terms(self._labels[images], images, free) - self._terms(other_classes, images, free)
        constraints = sparse.block_array(
            [[edges.T, -_one_hot(np.nonzero(free)[0], weight_rows)], [_one_hot(images, image_count).T, None]]
        )
        is_dual = np.append(np.ones(len(images)), np.zeros(weight_rows))
        result = linprog(
            1 - is_dual,
            A_ub=constraints,
            b_ub=np.append(np.zeros(free.sum()), np.ones(image_count)),
            A_eq=is_dual[None],
            b_eq=[nu * image_count],
            bounds=np.where(is_dual[:, None], [0, 1], [-np.inf, np.inf]),
            method="highs-ipm",
        )
        if not result.success:
            raise RuntimeError(f"HiGHS could not solve the LPBoost programme: {result.message}")
        weights = np.zeros(free.shape)
        weights[free] = np.maximum(-result.ineqlin.marginals[: free.sum()], 0)
        duals = np.zeros(pairs.shape, dtype=np.float32)
        duals[pairs] = result.x[: len(images)] / (nu * image_count)
        return weights, float(result.eqlin.marginals[0]), duals

    def _terms(
        self, classes: NDArray[np.integer], images: NDArray[np.integer], free: NDArray[np.bool_]
    ) -> sparse.csr_array:
        """The matrix that takes the free weights to `mixed[classes, images]`."""
        weight_rows = classes % len(free)
        pair, kernel = np.nonzero(free[weight_rows])
        column_of = free.cumsum().reshape(free.shape) - 1
        values = self._scores[classes[pair], kernel, images[pair]].astype(np.float64)
        return sparse.csr_array(
            (values, (pair, column_of[weight_rows[pair], kernel])), shape=(len(images), free.sum())
        )


def _lowest_of(margins: NDArray[np.floating], limits: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Marks each image's few lowest margins that are below its limit."""
    lowest = np.zeros(margins.shape, dtype=np.bool_)
    np.put_along_axis(lowest, margins.argsort(axis=0)[:_CLASSES_PER_ROUND], True, axis=0)
    return lowest & (margins < limits)


def _one_hot(columns: Indices, width: int) -> sparse.csr_array:
    return sparse.eye_array(width, format="csr")[columns]


def _row_sums(raw: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.maximum(raw.sum(axis=1, keepdims=True), 1e-12)


def _normalised(raw: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows that sum to one; a row of zeros becomes equal weights."""
    return np.where(raw.any(axis=1, keepdims=True), raw / _row_sums(raw), 1 / raw.shape[1])

"""Logistic regression with a few parameters. It calibrates classes and tags, and fuses inspection scores."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from extractors.arrays import Floats

_MAX_STEPS = 30
#: In mean log loss: a step that would gain less is not taken, and one that loses less is rounding.
_TOLERANCE = 1e-6


def sigmoid(logits: NDArray) -> NDArray:
    return 1 / (1 + np.exp(-logits.clip(-15, 15)))


def softmax(logits: NDArray, axis: int = -1) -> NDArray:
    shares = np.exp(np.maximum(logits - logits.max(axis=axis, keepdims=True), -60))
    return shares / shares.sum(axis=axis, keepdims=True)


def binary_log_loss(targets: NDArray, probabilities: NDArray) -> NDArray:
    return -targets * np.log(probabilities) - (1 - targets) * np.log1p(-probabilities)


def platt_targets(is_positive: NDArray, weights: NDArray) -> NDArray:
    """Targets just short of 0 and 1, by column: a few right answers don't show that the next is certain."""
    positives, negatives = (weights * is_positive).sum(axis=0), (weights * ~is_positive).sum(axis=0)
    return np.where(is_positive, 1 - 1 / (positives + 2), 1 / (negatives + 2))


def fit_logistic(
    terms: Floats,
    targets: Floats,
    weights: Floats,
    *,
    start: ArrayLike,
    lowest: ArrayLike,
    prior_precision: ArrayLike,
    prior_mean: ArrayLike = 0,
) -> NDArray[np.float64]:
    """Solve several independent problems by Newton's method, halving any step that overshoots.

    Args:
        terms: (problems, parameters, classes, rows). A logit is the sum of its terms times the parameters.
            One class stands for a binary problem.
        targets: The probabilities to fit, (problems, classes, rows).
        weights: Each row's sample weight, (problems, rows).
        start, lowest, prior_precision, prior_mean: For each parameter: its first value, its lower bound and
            its Gaussian prior.

    Returns:
        The parameters, (problems, parameters).
    """
    totals = np.maximum(weights.sum(axis=1, keepdims=True), 1)
    shares, precision = (weights / totals)[:, None], np.divide(prior_precision, totals)
    step, least = np.zeros(terms.shape[:2]), np.full(len(terms), np.inf)
    parameters = step + np.asarray(start, np.float64)
    for _ in range(_MAX_STEPS):
        trial = np.maximum(parameters + step, lowest)
        loss, gradient, hessian = _loss_and_derivatives(trial, terms, targets, shares)
        loss += (precision * (trial - prior_mean) ** 2).sum(axis=1) / 2
        gradient += precision * (trial - prior_mean)
        is_free = (trial > lowest) | (gradient < 0)
        hessian *= is_free[:, :, None] & is_free[:, None, :]
        hessian += precision[:, :, None] * np.eye(terms.shape[1])
        newton_step = -np.linalg.solve(hessian, (gradient * is_free)[..., None])[..., 0]

        is_better = loss <= least + _TOLERANCE
        parameters[is_better], least[is_better] = trial[is_better], loss[is_better]
        step = np.where(is_better[:, None], newton_step, step / 2)
        if is_better.all() and -(gradient * step).sum(axis=1).min() < _TOLERANCE:
            break
    return parameters


def _loss_and_derivatives(
    parameters: NDArray, terms: Floats, targets: Floats, shares: Floats
) -> list[NDArray[np.float64]]:
    logits = np.einsum("bp,bpcn->bcn", parameters.astype(np.float32), terms)
    if logits.shape[1] == 1:
        probabilities = sigmoid(logits)
        losses, curvatures = binary_log_loss(targets, probabilities), probabilities * (1 - probabilities)
    else:
        probabilities = curvatures = softmax(logits, axis=1)
        losses = -targets * np.log(probabilities)
        terms = terms - (terms * probabilities[:, None]).sum(axis=2, keepdims=True)
    flat = terms.reshape(*terms.shape[:2], -1)
    gradient = flat @ (shares * (probabilities - targets)).reshape(len(flat), -1, 1)
    hessian = (flat * (shares * curvatures).reshape(len(flat), 1, -1)) @ flat.mT
    return [one.astype(np.float64) for one in ((shares * losses).sum(axis=(1, 2)), gradient[..., 0], hessian)]

"""IAC as a scikit-learn classifier of any blocks of features, or of precomputed distances."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    check_non_negative,
    validate_data,
)

from extractors.arrays import Floats
from featcomb_app.errors import FeatcombError
from featcomb_app.estimators.checks import as_featcomb_errors
from featcomb_app.learning.candidates import KernelStack
from featcomb_app.learning.kernels.kernel import ChiSquaredKernel, EuclideanKernel
from featcomb_app.learning.methods import method_for
from featcomb_app.learning.pipeline import learn
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.parallel.workers import Workers

METRICS = ("auto", "chi2", "euclidean", "precomputed")


class IACClassifier(ClassifierMixin, BaseEstimator):
    """One kernel ``exp(-d / d0)`` a block of columns; the best of them are averaged.

    ``blocks`` gives the width of each block, from left to right; None is a single block. ``metric`` is
    ``chi2``, ``euclidean``, or ``auto``: chi-squared for the blocks that are non-negative in training.
    With ``precomputed``, ``X`` holds distances, of shape (samples, training samples, kernels).
    ``preset`` is ``default`` or ``paper``, ``seed`` fixes the folds, and ``jobs`` is the cores to use.

    >>> X = np.random.default_rng(0).random((40, 4))
    >>> IACClassifier(blocks=[1, 3]).fit(X, X[:, 0] > 0.5).selected_
    [0]
    """

    def __init__(
        self,
        blocks: Sequence[int] | None = None,
        *,
        metric: str = "auto",
        preset: str = "default",
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        self.blocks = blocks
        self.metric = metric
        self.preset = preset
        self.seed = seed
        self.jobs = jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.three_d_array = self.metric == "precomputed"
        tags.input_tags.positive_only = self.metric in ("chi2", "precomputed")
        return tags

    @as_featcomb_errors
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the classes ``y`` of the rows of ``X``.

        Rows that share a value of ``groups`` are held out together.
        """
        if self.metric not in METRICS or self.preset not in ("default", "paper"):
            raise FeatcombError(f"metric must be one of {', '.join(METRICS)}, and preset default or paper.")
        values, y = validate_data(self, X, y, dtype=np.float64, allow_nd=self.metric == "precomputed")
        check_classification_targets(y)
        check_consistent_length(y, groups)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise FeatcombError("There is only one class. A classifier needs at least two.")
        numbers = np.arange(len(labels))
        if groups is not None:
            numbers = np.unique(np.asarray(groups), return_inverse=True)[1]
        target = ClassTarget(labels, numbers, len(self.classes_))

        with Workers(self.jobs) as workers:
            stack = self._training_distances(values, workers)
            # Once it has its distances, any kernel of the form exp(-d / d0) does the same.
            self._kernels = [EuclideanKernel().scaled_to(distances) for distances in stack]
            for kernel, distances in zip(self._kernels, stack, strict=True):
                kernel(distances)
            method = method_for(self.preset)(int(self.seed), workers.map)
            learned = learn(KernelStack(stack, target.sample(method.sample_size)), target, method)
        self.weights_, self.scores_ = learned.selection.weights, learned.selection.powers
        self.selected_ = np.flatnonzero(self.weights_).tolist()
        self._stored, self._calibration = learned.fit.stored, learned.calibration
        self._coefficients, self._bias = learned.fit.coefficients, learned.fit.bias
        return self

    @as_featcomb_errors
    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """For each row of ``X``, the probability of each of ``classes_``."""
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, allow_nd=self.metric == "precomputed", reset=False)
        scores = np.zeros((len(values), len(self.classes_))) + self._bias
        for at in self.selected_:
            rows = self._kernels[at](self._distances(values, at))[:, self._stored]
            scores += self.weights_[at] * rows.astype(np.float64) @ self._coefficients
        return self._calibration(scores, np.empty(0))

    def predict(self, X: ArrayLike) -> NDArray:
        """The likeliest class of each row of ``X``."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _training_distances(self, values: NDArray, workers: Workers) -> Floats:
        self._check_sign(values)
        if self.metric == "precomputed":
            if values.shape[1] != len(values):
                raise FeatcombError("Precomputed distances must have the shape (samples, samples, kernels).")
            stack = np.moveaxis(np.atleast_3d(values), 2, 0)
            return np.ascontiguousarray((stack + stack.swapaxes(1, 2)) / 2, np.float32)
        widths = [values.shape[1]] if self.blocks is None else list(self.blocks)
        if sum(widths) != values.shape[1] or min(widths) < 1:
            raise FeatcombError(
                f"blocks must be positive widths that add up to the {values.shape[1]} columns of X."
            )
        self._edges = np.cumsum([0, *widths])
        self._blocks = [_Block(part, self.metric) for part in np.split(values, self._edges[1:-1], axis=1)]
        return np.array([block.kernel.pairwise_distances(block.rows, workers.map) for block in self._blocks])

    def _distances(self, values: NDArray, at: int) -> Floats:
        self._check_sign(values)
        if self.metric == "precomputed":
            if np.atleast_3d(values).shape[2] != len(self.weights_):
                raise FeatcombError(
                    f"X must hold distances for the {len(self.weights_)} kernels of training."
                )
            return np.atleast_3d(values)[:, :, at].astype(np.float32)
        block = self._blocks[at]
        scaled = block.scaled(values[:, self._edges[at] : self._edges[at + 1]])
        return block.kernel.cross_distances(scaled, block.rows)

    def _check_sign(self, values: NDArray) -> None:
        if self.metric in ("chi2", "precomputed"):
            check_non_negative(values, f"IACClassifier with metric={self.metric!r}")


class _Block:
    """Training columns, brought to a scale at which single precision is enough."""

    def __init__(self, values: NDArray, metric: str) -> None:
        is_histogram = metric != "euclidean" and values.min() >= 0
        self.kernel = ChiSquaredKernel() if is_histogram else EuclideanKernel()
        self._centre: Any
        self._centre, self._least = (0, 0.0) if is_histogram else (values.mean(axis=0), -np.inf)
        self._unit = np.abs(values - self._centre).max() or 1
        self.rows = self.scaled(values)

    def scaled(self, values: NDArray) -> Floats:
        rows = np.ascontiguousarray((values - self._centre) / self._unit, np.float32)
        return np.maximum(rows, self._least)

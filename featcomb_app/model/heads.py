"""A model's head turns an image's features, or its heatmap's peak, into calibrated outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.features.config import Reader
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.familiarity import Familiarity
from featcomb_app.learning.kernels.products import inverse_lengths, products, squared_lengths
from featcomb_app.learning.kernels.sketch import add_by_class
from featcomb_app.learning.targets.classes import ClassCalibration
from featcomb_app.learning.targets.target import Calibration
from featcomb_app.model.kernel_model import BaseKernel, KernelModel
from featcomb_app.model.scoring import Scorer, sketches


class HeadOutput(NamedTuple):
    """A row an image."""

    outputs: NDArray
    familiarities: NDArray
    #: For a row and its outputs: its similarity to each training image, and each base kernel's contribution.
    explain: Callable[[int, NDArray], tuple[NDArray, NDArray]] | None = None


#: Takes a batch's features, the standard scores of its peaks, and a mapper that shares out the work.
HeadScorer = Callable[[Reader, NDArray, Map], HeadOutput]


@dataclass(frozen=True)
class AnomalyHead:
    """Its outputs come from the peak alone, so it stores nothing."""

    classes: ClassVar = ["anomaly", "good"]
    base_kernels: ClassVar[list[BaseKernel]] = []
    #: There are seldom bad images to calibrate on, so this is a convention: even odds at the threshold.
    calibration: ClassVar = ClassCalibration(3.0, [0.0, 0.0])

    def outputs(self, peaks: NDArray) -> NDArray:
        return self.calibration(np.column_stack([peaks, -peaks]).astype(np.float32), peaks)

    def scorer(self) -> HeadScorer:
        return lambda features, peaks, mapper: HeadOutput(self.outputs(peaks), np.ones(len(peaks)))


@dataclass(frozen=True)
class KernelHead:
    classifier: KernelModel
    #: For each of the classifier's stored rows, the training image that it shows, and its stratum.
    stored_images: list[int]
    stored_strata: list[int]
    #: A short sketch of each stored row's linear features, by which similar images are still found.
    sketches: NDArray[np.int8]
    calibration: Calibration
    #: Gives the outlier score, one of the signals of ``familiarity``.
    novelty_detector: KernelModel
    familiarity: Familiarity

    @property
    def base_kernels(self) -> list[BaseKernel]:
        return self.classifier.base_kernels

    def scorer(self) -> HeadScorer:
        return _KernelHeadScorer(self)


class _KernelHeadScorer:
    def __init__(self, head: KernelHead) -> None:
        self._head = head
        self._classifier, self._novelty_detector = Scorer(head.classifier), Scorer(head.novelty_detector)
        self._linear = [base for base in head.base_kernels if base.kernel.has_primal_weights]
        self._gain = sum(base.cosine_gain for base in self._linear)
        self._constant = sum(base.weight for base in self._linear) - self._gain
        self._strata = np.array(head.stored_strata)
        self._scales = inverse_lengths(squared_lengths(head.sketches))
        self._sizes = np.bincount(self._strata, minlength=len(head.familiarity.cohesion))
        # The mean cosine with a stratum's sketches is one product with the sum of their directions.
        self._stratum_sketches = np.zeros((len(self._sizes), head.sketches.shape[1]), np.float32)
        add_by_class(head.sketches, self._scales, self._strata, self._stratum_sketches)

    def __call__(self, features: Reader, peaks: NDArray, mapper: Map) -> HeadOutput:
        head, count = self._head, len(peaks)
        scores = self._classifier(features, count, mapper)
        own = sketches(self._linear, features, count)
        gains = self._gain * inverse_lengths(squared_lengths(own))
        totals = [
            np.bincount(self._strata, kernels + self._constant, len(self._sizes))
            + gain * (self._stratum_sketches @ sketch)
            for kernels, sketch, gain in zip(scores.similarities, own, gains, strict=True)
        ]
        similarities = np.array(totals) / np.maximum(self._sizes, 1)
        outlier_scores = self._novelty_detector(features, count).total[:, 0]

        @cache
        def to_stored_rows() -> Floats:
            cosines = products(own, head.sketches) * self._scales
            return scores.similarities + self._constant + gains[:, None] * cosines

        def explain(row: int, outputs: NDArray) -> tuple[NDArray, NDArray]:
            # An image is as similar as the nearest of it and its augmented copies.
            to_images = np.full(max(head.stored_images) + 1, -np.inf)
            np.maximum.at(to_images, head.stored_images, to_stored_rows()[row])
            direction = head.calibration.direction(scores.total[row], outputs)
            return to_images, scores.by_kernel[:, row] @ direction

        familiarities = head.familiarity(head.calibration, scores.total, similarities, outlier_scores)
        return HeadOutput(head.calibration(scores.total, similarities), familiarities, explain)

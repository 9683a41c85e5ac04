"""Applying a kernel model to packed features. An image's results never depend on its batch."""

import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.names import feature
from extractors.packing import signed_bytes
from featcomb_app.errors import FeatcombError
from featcomb_app.features.config import Reader
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.kernels.kernel import Reference, distances_to
from featcomb_app.learning.kernels.products import inverse_lengths, products, squared_lengths
from featcomb_app.learning.kernels.sketch import SKETCH_LENGTH, add_to_sketches
from featcomb_app.model.kernel_model import BaseKernel, KernelModel


class StoredKernel:
    """One feature's weighted kernel against fixed images.

    Made ready to compare, they take five times the memory. So they are kept only from the second call on.
    """

    def __init__(self, base: BaseKernel, packed: NDArray) -> None:
        self._base, self._feature, self._packed = base, feature(base.name), packed
        self._calls, self._kept, self._keeping = 0, list[Reference](), threading.Lock()

    def __call__(self, packed: NDArray) -> Floats:
        with self._keeping:
            self._calls += 1
            if self._calls == 2:
                self._kept = list(self._references())
        distances = distances_to(self._kept or self._references(), self._feature.unpack(packed))
        return self._base.weighted_kernel(distances)

    def _references(self) -> Iterator[Reference]:
        return self._base.kernel.references(self._packed, self._feature.unpack)


def sketches(base_kernels: list[BaseKernel], features: Reader, count: int) -> NDArray[np.int8]:
    """One row an image, whose cosines approximate the mean of the linear kernels' cosines."""
    linear = [base for base in base_kernels if base.kernel.has_primal_weights]
    if not linear:
        return np.zeros((count, 0), np.int8)
    sums = np.zeros((count, SKETCH_LENGTH), np.float32)
    for base in linear:
        rows = features(base.name)
        scales = np.float32(base.cosine_gain**0.5) * inverse_lengths(squared_lengths(rows))
        add_to_sketches(rows, scales, zlib.crc32(base.name.encode()), sums)
    return np.array([signed_bytes(row)[0] for row in sums])


@dataclass(frozen=True)
class Scores:
    #: Shape (base kernels, images, classes), without the bias.
    by_kernel: Floats
    total: Floats
    #: The sum of the weighted kernels that are not linear, against each stored image.
    similarities: Floats


class Scorer:
    def __init__(self, model: KernelModel) -> None:
        self._model = model
        self._kernels = {
            base.name: StoredKernel(base, model.stored[base.name])
            for base in model.base_kernels
            if not base.kernel.has_primal_weights
        }

    def __call__(self, features: Reader, count: int, mapper: Map = map) -> Scores:
        """``mapper`` gets the base kernels in lanes that share no costly step, and reads their features."""
        model, results = self._model, {}

        def score_lane(lane: list[BaseKernel]) -> None:
            for base in lane:
                results[base] = self._score_by(base, features(base.name))

        list(mapper(score_lane, lanes(model.base_kernels)))
        by_kernel = np.array([results[base][0] for base in model.base_kernels])
        similarities = np.zeros((count, len(model.coefficients)), np.float32)
        for base in model.base_kernels:
            similarities += results[base][1]
        return Scores(by_kernel, sum(by_kernel, model.bias), similarities)

    def _score_by(self, base: BaseKernel, packed: NDArray) -> tuple[Floats, Floats | float]:
        model = self._model
        expected = model.primal[base.name][0] if base.kernel.has_primal_weights else model.stored[base.name]
        if packed.shape[1:] != expected.shape[1:]:
            raise FeatcombError(f"The model is damaged: its {base.name} has the wrong length. Train again.")
        if base.kernel.has_primal_weights:
            weights, steps = model.primal[base.name]
            return products(packed, weights) * steps * inverse_lengths(squared_lengths(packed))[:, None], 0
        rows = self._kernels[base.name](packed)
        return np.array([row @ model.coefficients for row in rows]), rows


def lanes(base_kernels: list[BaseKernel]) -> list[list[BaseKernel]]:
    """The base kernels, grouped by the step that they start from."""
    found = defaultdict(list)
    for base in base_kernels:
        found[feature(base.name).steps[0]].append(base)
    return list(found.values())

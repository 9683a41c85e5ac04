"""Applying a kernel machine to packed features. An image's results never depend on its batch."""

import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.names import feature
from extractors.packing import signed_bytes
from featcomb_app.errors import FeatcombError
from featcomb_app.features.recipe import Reader
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.kernels.kernel import Reference, distances_to
from featcomb_app.learning.kernels.products import inverse_lengths, products, squared_lengths
from featcomb_app.learning.kernels.sketch import SKETCH_LENGTH, add_by_class, add_to_sketches
from featcomb_app.model.contents import Machine, Model, Part


class PartKernel:
    """One feature's weighted kernel against fixed images.

    Made ready to compare, they take five times the memory. So they are kept only from the second call on.
    """

    def __init__(self, part: Part, packed: NDArray) -> None:
        self._part, self._feature, self._packed = part, feature(part.name), packed
        self._calls, self._kept, self._keeping = 0, list[Reference](), threading.Lock()

    def __call__(self, packed: NDArray) -> Floats:
        with self._keeping:
            self._calls += 1
            if self._calls == 2:
                self._kept = list(self._references())
        distances = distances_to(self._kept or self._references(), self._feature.unpack(packed))
        return self._part.weighted_kernel(distances)

    def _references(self) -> Iterator[Reference]:
        return self._part.kernel.references(self._packed, self._feature.unpack)


def sketches(parts: list[Part], features: Reader, count: int) -> NDArray[np.int8]:
    """One row an image, whose cosines approximate the mean of the linear parts' cosines."""
    linear = [part for part in parts if part.kernel.folds]
    if not linear:
        return np.zeros((count, 0), np.int8)
    sums = np.zeros((count, SKETCH_LENGTH), np.float32)
    for part in linear:
        rows = features(part.name)
        scales = np.float32(part.cosine_gain**0.5) * inverse_lengths(squared_lengths(rows))
        add_to_sketches(rows, scales, zlib.crc32(part.name.encode()), sums)
    return np.array([signed_bytes(row)[0] for row in sums])


@dataclass(frozen=True)
class Scores:
    #: Shape (parts, images, classes), without the bias.
    by_part: Floats
    total: Floats
    #: The weighted kernels of the parts that are not linear, against each stored image.
    similarities: Floats


class Scorer:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._kernels = {
            part.name: PartKernel(part, machine.stored[part.name])
            for part in machine.parts
            if not part.kernel.folds
        }

    def __call__(self, features: Reader, count: int, mapper: Map = map) -> Scores:
        """``mapper`` gets the parts in lanes that share no costly step, and reads their features there."""
        machine, results = self._machine, {}

        def score_lane(lane: list[Part]) -> None:
            for part in lane:
                results[part] = self._score_part(part, features(part.name))

        list(mapper(score_lane, lanes(machine.parts)))
        by_part = np.array([results[part][0] for part in machine.parts])
        similarities = np.zeros((count, len(machine.coefficients)), np.float32)
        for part in machine.parts:
            similarities += results[part][1]
        return Scores(by_part, sum(by_part, machine.bias), similarities)

    def _score_part(self, part: Part, packed: NDArray) -> tuple[Floats, Floats | float]:
        machine = self._machine
        expected = machine.folded[part.name][0] if part.kernel.folds else machine.stored[part.name]
        if packed.shape[1:] != expected.shape[1:]:
            raise FeatcombError(f"The model is damaged: its {part.name} has the wrong length. Train again.")
        if part.kernel.folds:
            weights, steps = machine.folded[part.name]
            return products(packed, weights) * steps * inverse_lengths(squared_lengths(packed))[:, None], 0
        rows = self._kernels[part.name](packed)
        return np.array([row @ machine.coefficients for row in rows]), rows


def lanes(parts: list[Part]) -> list[list[Part]]:
    """The parts, grouped by the step that they start from."""
    found = defaultdict(list)
    for part in parts:
        found[feature(part.name).steps[0]].append(part)
    return list(found.values())


@dataclass(frozen=True)
class Findings:
    """All that a model sees in a batch."""

    scores: Scores
    decoy_scores: Floats
    #: Each image's mean similarity to the stored images of each stratum.
    resemblances: NDArray[np.float64]
    #: Each image's similarity to each stored image, worked out when first asked for.
    similarities: Callable[[], Floats]


class ModelScorer:
    """Both of a model's machines. In its similarities, sketches stand in for the linear parts."""

    def __init__(self, model: Model) -> None:
        self._classifier, self._novelty_detector = Scorer(model.machine), Scorer(model.novelty_detector)
        self._linear = [part for part in model.machine.parts if part.kernel.folds]
        self._gain = sum(part.cosine_gain for part in self._linear)
        self._constant = sum(part.weight for part in self._linear) - self._gain
        self._labels, self._sketches = np.array(model.stored_strata), model.sketches
        self._scales = inverse_lengths(squared_lengths(model.sketches))
        self._class_sizes = np.bincount(self._labels, minlength=len(model.familiarity.cohesion))
        # The mean cosine with a class's sketches is one product with the sum of their directions.
        self._class_sketches = np.zeros((len(self._class_sizes), model.sketches.shape[1]), np.float32)
        add_by_class(model.sketches, self._scales, self._labels, self._class_sketches)

    def __call__(self, features: Reader, count: int, mapper: Map = map) -> Findings:
        scores = self._classifier(features, count, mapper)
        own = sketches(self._linear, features, count)
        gains = self._gain * inverse_lengths(squared_lengths(own))
        totals = [
            np.bincount(self._labels, kernels + self._constant, len(self._class_sizes))
            + gain * (self._class_sketches @ sketch)
            for kernels, sketch, gain in zip(scores.similarities, own, gains, strict=True)
        ]

        @cache
        def similarities() -> Floats:
            cosines = products(own, self._sketches) * self._scales
            return scores.similarities + self._constant + gains[:, None] * cosines

        resemblances = np.array(totals) / np.maximum(self._class_sizes, 1)
        return Findings(
            scores, self._novelty_detector(features, count).total[:, 0], resemblances, similarities
        )

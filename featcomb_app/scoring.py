"""Applying a kernel machine to packed features. An image's results never depend on its batch."""

import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.feature import signed_bytes
from extractors.names import feature
from featcomb_app.errors import FeatcombError
from featcomb_app.extraction import Reader
from featcomb_app.learning.blocks import Map, blocks
from featcomb_app.learning.kernels import (
    CHORD_SLOPE,
    Reference,
    distances_to,
    inverse_lengths,
    kernel,
    strip_width,
)
from featcomb_app.learning.products import products, squared_lengths
from featcomb_app.learning.sketch import SKETCH_LENGTH, add_to_sketches
from featcomb_app.model import Machine, Model, Part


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
        return weighted_kernel(self._part, distances)

    def _references(self) -> Iterator[Reference]:
        for strip in blocks(len(self._packed), strip_width(self._feature.metric)):
            yield Reference(self._feature.metric, self._feature.unpack(self._packed[strip]))


def weighted_kernel(part: Part, distances: Floats) -> Floats:
    """In place of the distances."""
    values = kernel(distances, part.scale, linear=part.is_linear)
    values *= np.float32(part.weight)
    return values


def cosine_gain(part: Part) -> float:
    """A linear part's weighted kernel is ``weight - gain + gain * cosine``."""
    return 2 * CHORD_SLOPE * part.weight / part.scale


def sketches(parts: list[Part], features: Reader, count: int) -> NDArray[np.int8]:
    """One row an image, whose cosines approximate the mean of the linear parts' cosines."""
    linear = [part for part in parts if part.is_linear]
    if not linear:
        return np.zeros((count, 0), np.int8)
    sums = np.zeros((count, SKETCH_LENGTH), np.float32)
    for part in linear:
        rows = features(part.name)
        scales = np.float32(cosine_gain(part) ** 0.5) * inverse_lengths(squared_lengths(rows))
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
            if not part.is_linear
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
        expected = machine.folded[part.name][0] if part.is_linear else machine.stored[part.name]
        if packed.shape[1:] != expected.shape[1:]:
            raise FeatcombError(f"The model is damaged: its {part.name} has the wrong length. Train again.")
        if part.is_linear:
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


class ModelScorer:
    """Both of a model's machines. Its similarities have sketches standing in for the linear parts."""

    def __init__(self, model: Model) -> None:
        self._classifier, self._lookout = Scorer(model.machine), Scorer(model.lookout)
        self._linear = [part for part in model.machine.parts if part.is_linear]
        self._sketches = Reference("linear", model.sketches)

    def __call__(self, features: Reader, count: int, mapper: Map = map) -> tuple[Scores, Floats]:
        """The classifier's scores, and the lookout's."""
        scores = self._classifier(features, count, mapper)
        if self._linear:
            distances = self._sketches.distances(sketches(self._linear, features, count))
            gain, weight = sum(map(cosine_gain, self._linear)), sum(part.weight for part in self._linear)
            scores.similarities[:] += np.float32(weight) - np.float32(gain / 2) * distances
        return scores, self._lookout(features, count).total[:, 0]

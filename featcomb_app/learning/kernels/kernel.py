"""Distances between feature vectors, and the kernels made of them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.feature import Metric
from featcomb_app.learning.blocks import Map, blocks
from featcomb_app.learning.kernels.chi_squared import ChiSquared
from featcomb_app.learning.kernels.products import products, squared_lengths

#: A linear kernel is the chord of ``exp(-d / d0)`` from 0 to ``d0``, which puts both on one scale.
CHORD_SLOPE = 1 - 1 / np.e


def strip_width(metric: Metric) -> int:
    """How many reference rows are best taken at a time."""
    return 256 if metric == "chi2" else 1024


class Reference:
    """Distances to one strip of rows: chi-squared, squared Euclidean, or that between unit vectors."""

    def __init__(self, metric: Metric, rows: NDArray) -> None:
        self._metric = metric
        if metric == "chi2":
            self._chi_squared = ChiSquared(rows)
        else:
            self._rows, self._squares = rows, squared_lengths(rows)

    def distances(self, rows: NDArray) -> Floats:
        if self._metric == "chi2":
            return self._chi_squared.distances(rows)
        dots = products(rows, self._rows)
        squares = self._squares if rows is self._rows else squared_lengths(rows)
        if self._metric == "euclidean":
            return np.maximum(squares[:, None] + self._squares - 2 * dots, 0)
        dots *= inverse_lengths(squares)[:, None] * inverse_lengths(self._squares)
        return np.maximum(2 - 2 * dots, 0)


def inverse_lengths(squares: Floats) -> Floats:
    return np.reciprocal(np.sqrt(np.maximum(squares, np.float32(1e-12))))


def distances_to(references: Iterable[Reference], rows: NDArray) -> Floats:
    return np.hstack([reference.distances(rows) for reference in references])


def cross_distances(metric: Metric, rows: NDArray, others: NDArray) -> Floats:
    strips = blocks(len(others), strip_width(metric))
    return distances_to((Reference(metric, others[strip]) for strip in strips), rows)


def pairwise_distances(
    metric: Metric, rows: NDArray, mapper: Map = map, *, first: int | None = None
) -> Floats:
    """The symmetric matrix of distances. Those between two rows after the ``first`` stay zero."""
    result = np.zeros((len(rows), len(rows)), np.float32)

    def fill(tile: tuple[slice, slice]) -> None:
        across, down = tile
        own = rows[across]
        reference = Reference(metric, own)
        if across == down:
            lower = np.tril(reference.distances(own), -1)
            result[across, across] = lower + lower.T
        else:
            result[down, across] = values = reference.distances(rows[down])
            result[across, down] = values.T

    strips = list(blocks(len(rows) if first is None else first, strip_width(metric)))
    tiles = [(strip, slice(top, top + 768)) for strip in strips for top in range(strip.stop, len(rows), 768)]
    list(mapper(fill, tiles + [(strip, strip) for strip in strips]))
    return result


def mean_distance(distances: Floats) -> float:
    """The paper's d0: the mean distance between two different training images, or 1 if all are alike."""
    mean = float(distances.sum(dtype=np.float64)) / max(1, distances.size - len(distances))
    return mean if mean > 1e-5 else 1.0


def kernel(distances: Floats, scale: float, *, linear: bool = False) -> Floats:
    """``exp(-d / d0)``, or its linear counterpart, in place of the distances.

    >>> kernel(np.array([0, 2], np.float32), 2.0).round(3)
    array([1.   , 0.368], dtype=float32)
    """
    if linear:
        distances *= np.float32(-CHORD_SLOPE / scale)
        distances += 1
        return distances
    distances *= np.float32(-1 / scale)
    # The bound keeps subnormal numbers, which are slow, out of later products.
    return np.exp(np.maximum(distances, -30, out=distances), out=distances)

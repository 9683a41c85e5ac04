"""The kernels. Each knows its distance, its scale d0, and whether it has primal weights."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.feature import Metric
from featcomb_app.learning.blocks import Map, blocks
from featcomb_app.learning.kernels.chi_squared import ChiSquared
from featcomb_app.learning.kernels.products import inverse_lengths, products, squared_lengths

#: Gives the distances from any rows to one strip of fixed rows.
Reference = Callable[[NDArray], Floats]


@dataclass(frozen=True)
class Kernel(ABC):
    """``exp(-d / d0)``, section 4 of the IAC paper.

    >>> EuclideanKernel(2.0)(np.array([0, 2], np.float32)).round(3)
    array([1.   , 0.368], dtype=float32)
    """

    scale: float = 1.0

    #: Whether a model's stored rows can be summed into one row of weights an output.
    has_primal_weights: ClassVar[bool] = False
    #: How many reference rows are best taken at a time, and the values compared in a millisecond.
    strip_width: ClassVar[int] = 1024
    rate: ClassVar[float] = 4e7

    def __call__(self, distances: Floats) -> Floats:
        """The kernel's values, in place of the distances."""
        distances *= np.float32(-1 / self.scale)
        # The bound keeps subnormal numbers, which are slow, out of later products.
        return np.exp(np.maximum(distances, -30, out=distances), out=distances)

    def scaled_to(self, distances: Floats) -> Self:
        """With the paper's d0: the mean distance between two different training images, if they differ."""
        mean = float(distances.sum(dtype=np.float64)) / max(1, distances.size - len(distances))
        return replace(self, scale=mean if mean > 1e-5 else 1.0)

    def cost(self, length: int, *, stored: int, outputs: int) -> float:
        """Rough milliseconds to compare one image with the stored ones, or with the primal weights."""
        return (outputs + 4 if self.has_primal_weights else stored) * length / self.rate

    @abstractmethod
    def reference(self, fixed: NDArray) -> Reference: ...

    def references(self, fixed: NDArray, unpack: Callable = np.asarray) -> Iterator[Reference]:
        return (self.reference(unpack(fixed[strip])) for strip in blocks(len(fixed), self.strip_width))

    def cross_distances(self, rows: NDArray, others: NDArray) -> Floats:
        return distances_to(self.references(others), rows)

    def pairwise_distances(self, rows: NDArray, mapper: Map = map, *, first: int | None = None) -> Floats:
        """The symmetric matrix of distances. Those between two rows after the ``first`` stay zero."""
        result = np.zeros((len(rows), len(rows)), np.float32)

        def fill(tile: tuple[slice, slice]) -> None:
            across, down = tile
            own = rows[across]
            distances = self.reference(own)
            if across == down:
                lower = np.tril(distances(own), -1)
                result[across, across] = lower + lower.T
            else:
                result[down, across] = values = distances(rows[down])
                result[across, down] = values.T

        strips = list(blocks(len(rows) if first is None else first, self.strip_width))
        tiles = [(one, slice(top, top + 768)) for one in strips for top in range(one.stop, len(rows), 768)]
        list(mapper(fill, tiles + [(strip, strip) for strip in strips]))
        return result

    def pairwise_rows(self, rows: NDArray, chosen: Indices) -> Floats:
        """Some rows of ``pairwise_distances``, to the last bit but for the diagonal."""
        return self.cross_distances(rows[chosen], rows)


class ChiSquaredKernel(Kernel):
    """For histograms."""

    strip_width, rate = 256, 1.2e7

    def reference(self, fixed: NDArray) -> Reference:
        return ChiSquared(fixed).distances

    def pairwise_rows(self, rows: NDArray, chosen: Indices) -> Floats:
        # Its rounding depends on which of two rows is the reference: always the earlier.
        is_later = chosen[:, None] > np.arange(len(rows))
        earlier = self.cross_distances(rows, rows[chosen]).T
        return np.where(is_later, super().pairwise_rows(rows, chosen), earlier)


class EuclideanKernel(Kernel):
    """For points, by their squared distance."""

    def reference(self, fixed: NDArray) -> Reference:
        theirs = squared_lengths(fixed)
        return lambda rows: np.maximum(
            self._squares(products(rows, fixed), theirs if rows is fixed else squared_lengths(rows), theirs),
            0,
        )

    def _squares(self, dots: Floats, own: Floats, theirs: Floats) -> Floats:
        return own[:, None] + theirs - 2 * dots


class AngularKernel(EuclideanKernel):
    """For directions, by the squared distance between unit vectors."""

    def _squares(self, dots: Floats, own: Floats, theirs: Floats) -> Floats:
        dots *= inverse_lengths(own)[:, None] * inverse_lengths(theirs)
        return 2 - 2 * dots


class LinearKernel(AngularKernel):
    """The chord of ``exp(-d / d0)`` from 0 to d0, which puts it on one scale with the others."""

    has_primal_weights = True

    def __call__(self, distances: Floats) -> Floats:
        distances *= np.float32(-self.gain / 2)
        distances += 1
        return distances

    @property
    def gain(self) -> float:
        """The kernel is ``1 - gain + gain * cosine``."""
        return 2 * (1 - 1 / np.e) / self.scale


KERNELS: dict[Metric, type[Kernel]] = {
    "chi2": ChiSquaredKernel,
    "euclidean": EuclideanKernel,
    "angular": AngularKernel,
    "linear": LinearKernel,
}


def distances_to(references: Iterable[Reference], rows: NDArray) -> Floats:
    return np.hstack([distances(rows) for distances in references])

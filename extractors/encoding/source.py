"""Kinds of local descriptor, and the projection that shortens them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.encoding.poses import Poses, standardise
from extractors.encoding.tall import tall_product
from extractors.frame import Frame, Vocabulary
from extractors.grid import Descriptors

Shapes = dict[str, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    describe: Callable[[Frame], Descriptors]
    length: int
    #: The principal components that are kept.
    dimensions: int
    poses: Poses | None = None
    needs_colour: bool = False

    @property
    def pose_count(self) -> int:
        return len(self.poses.permutations) if self.poses else 1

    def shapes(self) -> Shapes:
        return {"basis": (self.length, self.dimensions), "centre": (self.dimensions,)}

    def learn(self, samples: Floats) -> Vocabulary:
        """Principal components of descriptors in their standard pose."""
        mean = samples.mean(axis=0, dtype=np.float64)
        centred = samples - mean
        basis = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, : self.dimensions]
        return {"basis": basis.astype(np.float32, order="C"), "centre": (mean @ basis).astype(np.float32)}

    def standardise(self, values: Floats) -> tuple[Floats, NDArray[np.int32]]:
        return standardise(values, self.poses) if self.poses else (values, np.zeros(len(values), np.int32))


def project(values: Floats, projection: Vocabulary) -> Floats:
    projected = tall_product(values, projection["basis"])
    _subtract(projected, projection["centre"])
    return projected


def projected_descriptors(frame: Frame, source: Source) -> tuple[Descriptors, NDArray[np.int32]]:
    """The projections of the descriptors in their standard pose, and the pose that each was in."""
    values, positions = frame.shared(source.describe)
    turned, poses = source.standardise(values)
    return Descriptors(project(turned, frame.vocabularies[source.name]), positions), poses


@compiled
def _subtract(values: Floats, centre: Floats) -> None:
    """From each row. The rows are too short for vector instructions, so many are taken as one."""
    flat, repeated = values.ravel(), np.empty(32 * len(centre), np.float32)
    for index in range(len(repeated)):
        repeated[index] = centre[index % len(centre)]
    for start in range(0, len(flat), len(repeated)):
        part = flat[start : start + len(repeated)]
        for index in range(len(part)):
            part[index] -= repeated[index]

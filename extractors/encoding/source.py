"""Kinds of local descriptor, and the projection that shortens them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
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
        """Principal components of descriptors from ``posed_descriptors``."""
        mean = samples.mean(axis=0, dtype=np.float64)
        centred = samples - mean
        basis = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, : self.dimensions]
        return {"basis": basis.astype(np.float32, order="C"), "centre": (mean @ basis).astype(np.float32)}


def posed_descriptors(frame: Frame, source: Source) -> tuple[Descriptors, NDArray[np.int32]]:
    values, positions = frame.shared(source.describe)
    if source.poses is None:
        return Descriptors(values, positions), np.zeros(len(values), np.int32)
    turned, poses = standardise(values, source.poses)
    return Descriptors(turned, positions), poses


def project(values: Floats, projection: Vocabulary) -> Floats:
    projected = tall_product(values, projection["basis"])
    projected -= projection["centre"]
    return projected


def projected_descriptors(frame: Frame, source: Source) -> tuple[Descriptors, NDArray[np.int32]]:
    (values, positions), poses = posed_descriptors(frame, source)
    return Descriptors(project(values, frame.vocabularies[source.name]), positions), poses

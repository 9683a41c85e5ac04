"""Fisher vectors (Perronnin and Dance 2007; improved by Perronnin, Sánchez and Mensink 2010)."""

from functools import cache
from typing import Literal

import numpy as np

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.encoding.mixture import Mixture, moments, with_powers
from extractors.encoding.poses import MIRRORED
from extractors.encoding.pyramid import cell_numbers
from extractors.encoding.source import Source, projected_descriptors
from extractors.frame import Frame, Vocabulary

Invariance = Literal["none", "mirror", "rotation"]

#: A layout is 3 x 3 overlapping regions, blended from a grid twice as fine.
REGIONS = 3
REGION_SPREAD = 0.5


def fisher_vector(sums: Floats, mixture: Vocabulary, *, improved: bool = True) -> Floats:
    """The gradients for the means and deviations, from ``moments`` of shape (..., components, length).

    The improved form takes signed square roots. It also divides each component's part by the root of its
    length, which damps repeated texture. Scaling to unit length is left to the kernel.
    """
    parts = np.ascontiguousarray(sums).reshape(-1, *sums.shape[-2:])
    vector = np.empty((*parts.shape[:2], parts.shape[2] - 1), np.float32)
    precisions, scales = np.exp(-mixture["log_variances"]), np.exp(-mixture["log_weights"] / 2)
    _gradients(parts, mixture["means"], precisions, np.sqrt(precisions), scales, vector)
    if improved:
        _improve(vector.reshape(-1, vector.shape[2]))
    return vector.ravel()


def pooled_fisher_vector(frame: Frame, mixture: Mixture, layout: bool, invariance: Invariance) -> Floats:
    """The improved Fisher vector of the whole image, or of its 3 x 3 regions."""
    sums = frame.shared(_region_moments, mixture) if layout else frame.shared(cell_moments, mixture, 1)
    if invariance == "mirror":
        sums = sums[:, :, ::2] + sums[:, ::-1, MIRRORED::2]
    elif invariance == "rotation":
        sums = sums.sum(axis=2)
    return fisher_vector(sums, frame.vocabularies[mixture.name])


def cell_moments(frame: Frame, mixture: Mixture, side: int) -> Floats:
    """Shape (side, side, poses, components, length)."""
    source = mixture.source
    (_, positions), poses = frame.shared(projected_descriptors, source)
    bins = cell_numbers(positions, side) * np.int32(source.pose_count) + poses
    sums = moments(
        frame.shared(_powers, source), frame.vocabularies[mixture.name], bins, side**2 * source.pose_count
    )
    return sums.reshape(side, side, source.pose_count, *sums.shape[1:])


def _powers(frame: Frame, source: Source) -> Floats:
    return with_powers(frame.shared(projected_descriptors, source)[0].values)


def _region_moments(frame: Frame, mixture: Mixture) -> Floats:
    cells = cell_moments(frame, mixture, 2 * REGIONS)
    return (_blend() @ cells.reshape(4 * REGIONS**2, -1)).reshape(REGIONS, REGIONS, *cells.shape[2:])


@cache
def _blend() -> Floats:
    offsets = np.arange(REGIONS)[:, None] + 0.5 - (np.arange(2 * REGIONS) + 0.5) / 2
    along_one_side = np.exp(-0.5 * (offsets / REGION_SPREAD) ** 2)
    return np.kron(along_one_side, along_one_side).astype(np.float32)


@compiled
def _gradients(
    sums: Floats, means: Floats, precisions: Floats, roots: Floats, scales: Floats, vector: Floats
) -> None:
    components, dimensions = means.shape
    for part in range(len(sums)):
        for k in range(components):
            count, scale = sums[part, k, 2 * dimensions], scales[k]
            for d in range(dimensions):
                vector[part, k, d] = (sums[part, k, d] - count * means[k, d]) * roots[k, d] * scale
            scale *= np.float32(0.5**0.5)
            for d in range(dimensions):
                mean, second = means[k, d], np.uint64(dimensions + d)
                squares = sums[part, k, second] - mean * (np.float32(2) * sums[part, k, d] - count * mean)
                vector[part, k, second] = (squares * precisions[k, d] - count) * scale


@compiled
def _improve(blocks: Floats) -> None:
    for row in range(len(blocks)):
        # The constant fades out a component that has next to no share in any descriptor.
        energy = np.float32(1)
        for index in range(blocks.shape[1]):
            energy += abs(blocks[row, index])
        scale = np.float32(1) / np.sqrt(np.sqrt(energy))
        for index in range(blocks.shape[1]):
            blocks[row, index] = np.copysign(np.sqrt(abs(blocks[row, index])), blocks[row, index]) * scale

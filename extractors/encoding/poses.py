"""Turning each local descriptor to a standard pose.

A square patch can lie in eight ways: mirrored or not, upside down or not, transposed or not. Each is a
permutation of its descriptor. Descriptors are turned to the way that best fits a template, and the pose
is kept beside them. One small vocabulary then does the work of one eight times its size, and pooling
over poses gives features that ignore mirroring or rotation at no further cost.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.encoding.tall import tall_product

#: The bits of a pose's number.
MIRRORED, UPSIDE_DOWN, TRANSPOSED = 1, 2, 4


class Poses(NamedTuple):
    #: Shape (poses, length): ``descriptor[permutations[pose]]`` undoes the pose.
    permutations: NDArray[np.uint32]
    template: Floats


def square_poses(template: NDArray) -> Poses:
    """The eight poses of descriptors shaped like ``template``: (side, side, channels, directions).

    The directions are evenly spaced, clockwise from the right; there is one for channels that have none.
    """
    count = template.shape[-1]
    directions, permutations = np.arange(count), []
    for pose in range(8):
        index = np.arange(template.size).reshape(template.shape)
        if pose & MIRRORED:
            index = index[:, ::-1, :, (count // 2 - directions) % count]
        if pose & UPSIDE_DOWN:
            index = index[::-1, :, :, -directions % count]
        if pose & TRANSPOSED:
            index = index.swapaxes(0, 1)[..., (count // 4 - directions) % count]
        permutations.append(index.ravel())
    return Poses(np.array(permutations, np.uint32), template.ravel().astype(np.float32))


def ramp_poses(side: int, channels: int) -> Poses:
    """Poses told by which way the first channel rises."""
    template = np.zeros((side, side, channels, 1))
    centred = np.arange(side) - (side - 1) / 2
    template[:, :, 0, 0] = centred + np.tan(np.pi / 8) * centred[:, None]
    return square_poses(template)


def gradient_poses(side: int, channels: int) -> Poses:
    """Poses told by the strongest pair of neighbouring directions, out of eight."""
    return square_poses(np.tile([1, 0.6, 0, 0, 0, 0, 0, 0], (side, side, channels, 1)))


def standardise(values: Floats, poses: Poses) -> tuple[Floats, NDArray[np.int32]]:
    """Descriptors in their standard pose, and the pose that each was in."""
    templates = poses.template[np.argsort(poses.permutations, axis=1)]
    turned, found = np.empty_like(values), np.empty(len(values), np.int32)
    _turn(values, tall_product(values, templates.T), poses.permutations, turned, found)
    return turned, found


@compiled
def _turn(values: Floats, fits: Floats, permutations: NDArray, turned: Floats, found: NDArray) -> None:
    for row in range(len(values)):
        pose, best = 0, fits[row, 0]
        for other in range(1, fits.shape[1]):
            # Drawn shapes fit two poses equally; without the margin, rounding would choose between them.
            better = fits[row, other] > best + np.float32(1e-4)
            pose, best = (other, fits[row, other]) if better else (pose, best)
        found[row] = pose
        for index in range(values.shape[1]):
            turned[row, index] = values[row, permutations[pose, index]]

"""Self-similarity descriptors (Shechtman and Irani 2007).

The 5 x 5 patch at each grid point is compared with one patch in each of 3 x 10 log-polar bins. The
original takes the best of all patches in a bin; smoothing the image for the outer rings, whose bins
are wide, has a like effect at a small share of the cost.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.compiled import compiled
from extractors.encoding.poses import Poses
from extractors.frame import Frame, gray
from extractors.grid import Descriptors, centred_starts, grid_positions

ANGLES = 10
#: The radius of each ring, and the side of the box that smooths the image for it.
RINGS = ((2, 1), (5, 3), (12, 5))
PATCH = 5
#: The summed squared difference that noise alone gives two patches.
NOISE = PATCH * PATCH * (2 / 255) ** 2


def ring_offsets(radius: int) -> Indices:
    """Steps down and across to each patch of a ring."""
    angles = 2 * np.pi * np.arange(ANGLES) / ANGLES
    return np.rint(radius * np.stack([np.sin(angles), np.cos(angles)], axis=1)).astype(np.intp)


def mirror_poses() -> Poses:
    """As it is or mirrored: ten angles have no quarter turns."""
    index = np.arange(len(RINGS) * ANGLES, dtype=np.uint32).reshape(len(RINGS), ANGLES)
    mirrored = index[:, (ANGLES // 2 - np.arange(ANGLES)) % ANGLES]
    # Similarity runs both ways along an edge, so the pose is which way the edge leans.
    template = np.tile(np.sin(4 * np.pi * np.arange(ANGLES) / ANGLES), len(RINGS))
    return Poses(np.stack([index.ravel(), mirrored.ravel()]), template.astype(np.float32))


def ssm_descriptors(frame: Frame) -> Descriptors:
    image = frame.shared(gray, 0)
    rows, columns = (centred_starts(side, PATCH, PATCH) for side in image.shape)
    differences = np.empty((len(RINGS), ANGLES, len(rows), len(columns)), np.float32)
    sums = np.empty(len(columns) * PATCH, np.float32)
    for out, (radius, box) in zip(differences, RINGS, strict=True):
        smooth = image if box == 1 else cv2.blur(image, (box, box))
        padded = cv2.copyMakeBorder(smooth, radius, radius, radius, radius, cv2.BORDER_REFLECT)
        _patch_differences(padded, rows[0] + radius, columns[0] + radius, ring_offsets(radius), sums, out)
    flat = differences.reshape(len(RINGS) * ANGLES, -1)
    # The original's variance: how much the patch differs from its closest neighbours.
    variance = np.maximum(flat[:ANGLES].max(axis=0), np.float32(NOISE))
    similarity = np.exp(np.maximum((flat.min(axis=0) - flat) / variance, np.float32(-30)))
    positions = grid_positions((rows + PATCH / 2) / image.shape[0], (columns + PATCH / 2) / image.shape[1])
    return Descriptors(np.ascontiguousarray(similarity.T), positions)


@compiled
def _patch_differences(
    image: Floats, top: int, left: int, offsets: NDArray, sums: Floats, out: Floats
) -> None:
    _, rows, columns = out.shape
    for row in range(rows):
        for angle in range(len(offsets)):
            sums[:] = 0
            for y in range(top + row * PATCH, top + (row + 1) * PATCH):
                here, there = image[y, left:], image[y + offsets[angle, 0], left + offsets[angle, 1] :]
                for x in range(len(sums)):
                    sums[x] += (here[x] - there[x]) * (here[x] - there[x])
            for column in range(columns):
                total = np.float32(0)
                for x in range(PATCH):
                    total += sums[column * PATCH + x]
                out[angle, row, column] = total

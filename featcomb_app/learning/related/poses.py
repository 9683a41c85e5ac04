"""The ways in which one shot can lie on another.

A pose is a 3 x 3 affine matrix. It takes a place in one image to the same place in the other, where both
images span -1 to 1 along each axis.
"""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.compiled import compiled

#: With the quarter turns, these are within 7.5 degrees of any angle.
ANGLES = np.radians([0, -15, 15, -30, 30, 45])
#: A crop keeps about this share of each side towards any corner, or its square in the middle.
CROP = 0.85


def pose(angle: float = 0, scale: float = 1, across: float = 0, down: float = 0) -> Floats:
    cosine, sine = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[cosine, -sine, across], [sine, cosine, down], [0, 0, 1]], np.float32)


MIRROR = np.diag(np.array([-1, 1, 1], np.float32))
QUARTER_TURNS = np.rint([pose(turns * np.pi / 2) for turns in range(4)])
#: The eight ways to lay a square on itself.
FLIPS = np.concatenate([QUARTER_TURNS, QUARTER_TURNS @ MIRROR])
_CORNERS = [(across * 0.1, down * 0.1) for across in (-1, 1) for down in (-1, 1)]
_CROPS = np.array([pose(0, CROP, *corner) for corner in _CORNERS] + [pose(0, CROP**2)])
#: Turns, crops and wider frames, each to be tried with each flip. Alignment finds the poses in between.
TRIALS = np.concatenate([[pose(angle) for angle in ANGLES], _CROPS, np.linalg.inv(_CROPS)])


def trial_poses(aspects: Floats, numbers: Indices) -> Floats:
    """``TRIALS[numbers]`` for images of these widths over heights. The two arrays are broadcast."""
    aspects, numbers = np.broadcast_arrays(aspects, numbers)
    poses = TRIALS[numbers]
    # An image turns in its own proportions, not in those of its square thumbnail.
    poses[..., 0, 1] /= aspects
    poses[..., 1, 0] *= aspects
    return poses


def cell_centres(side: int) -> Floats:
    """Across and down, shape (2, side * side)."""
    return ((2 * np.indices((side, side))[::-1].reshape(2, -1) + 1) / side - 1).astype(np.float32)


@compiled
def pack(image: NDArray[np.int8], packed: NDArray[np.int32]) -> None:
    """Puts each pixel and its three next neighbours in one word, so that ``warp`` fetches them at once."""
    length = len(image)
    for row in range(length - 1):
        words, upper, lower = packed[row * length :], image[row], image[row + 1]
        for at in range(length - 1):
            words[at] = (
                upper[at] & 255 | (upper[at + 1] & 255) << 8 | (lower[at] & 255) << 16 | lower[at + 1] << 24
            )


@compiled
def warp(
    packed: NDArray[np.int32], pose: Floats, places: Floats, words: NDArray[np.int32], result: Floats
) -> None:
    """Samples a square image where ``pose`` takes the (2, count) ``places``.

    Of the three rows of ``result``, the first gets the values, and the second whether they lie inside the
    image. The third is room to work in, like ``words``. Only the fetching is not done in vectors.
    """
    length = np.float32(np.sqrt(len(packed)))
    half, last, zero = length / np.float32(2), length - np.float32(1.001), np.float32(0)
    xx, xy, x0 = pose[0, 0] * half, pose[0, 1] * half, pose[0, 2] * half + half - np.float32(0.5)
    yx, yy, y0 = pose[1, 0] * half, pose[1, 1] * half, pose[1, 2] * half + half - np.float32(0.5)
    across, down, values, inside, parts = places[0], places[1], result[0], result[1], result[2]
    for at in range(len(words)):
        x, y = xx * across[at] + xy * down[at] + x0, yx * across[at] + yy * down[at] + y0
        near_x, near_y = min(max(x, zero), last), min(max(y, zero), last)
        inside[at] = abs(x - near_x) + abs(y - near_y) < np.float32(0.5)
        left, top = np.floor(near_x), np.floor(near_y)
        words[at], values[at], parts[at] = np.int32(top * length + left), near_x - left, near_y - top
    for at in range(len(words)):
        words[at] = packed[np.uint32(words[at])]
    for at in range(len(words)):
        word = words[at]
        upper, lower = np.float32(np.int8(word)), np.float32(np.int8(word >> 16))
        upper += values[at] * (np.float32(np.int8(word >> 8)) - upper)
        lower += values[at] * (np.float32(np.int8(word >> 24)) - lower)
        values[at] = upper + parts[at] * (lower - upper)

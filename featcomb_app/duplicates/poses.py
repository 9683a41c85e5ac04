"""The ways in which one image can lie on another.

A pose is a 3 x 3 affine matrix. It takes a place in one image to the same place in the other, where both
images span -1 to 1 along each axis.
"""

import numpy as np

from extractors.arrays import Floats, Indices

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

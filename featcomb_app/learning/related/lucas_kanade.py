"""One step of affine image alignment (Lucas and Kanade 1981).

The unknowns are the move across and the move down, in pixels, each as a weighted sum of x, y and 1.
"""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled

#: A step of fewer pixels is not taken.
SETTLED = 0.05


@compiled
def fill_system(target: Floats, warped: Floats, inside: Floats, system: NDArray) -> None:
    """The (6, 7) normal equations, with the mean gradient of both images.

    Along a row, ``xy2`` sums the gradient across times the gradient down times x squared, ``ex1`` sums the
    error times the gradient across times x, and so on.
    """
    side = len(target)
    system[:] = 0
    for row in range(1, side - 1):
        xx = xy = yy = xx1 = xy1 = yy1 = xx2 = xy2 = yy2 = ex = ey = ex1 = ey1 = np.float32(0)
        for at in range(side - 2):
            column, weight = at + 1, inside[row, at + 1] * np.float32(0.25)
            across = target[row, at + 2] - target[row, at] + warped[row, at + 2] - warped[row, at]
            down = target[row + 1, column] - target[row - 1, column]
            down += warped[row + 1, column] - warped[row - 1, column]
            across, down, error = across * weight, down * weight, target[row, column] - warped[row, column]
            x = np.float32(np.int32(2 * column + 1 - side)) * np.float32(1 / side)
            a, b, c = across * across, across * down, down * down
            xx, xx1, xx2 = xx + a, xx1 + a * x, xx2 + a * x * x
            xy, xy1, xy2 = xy + b, xy1 + b * x, xy2 + b * x * x
            yy, yy1, yy2 = yy + c, yy1 + c * x, yy2 + c * x * x
            ex, ex1 = ex + error * across, ex1 + error * across * x
            ey, ey1 = ey + error * down, ey1 + error * down * x
        y = np.float32((2 * row + 1) / side - 1)
        _add_moments(system, 0, 0, xx, xx1, xx2, y)
        _add_moments(system, 0, 3, xy, xy1, xy2, y)
        _add_moments(system, 3, 0, xy, xy1, xy2, y)
        _add_moments(system, 3, 3, yy, yy1, yy2, y)
        for at, value in enumerate((ex1, ex * y, ex, ey1, ey * y, ey)):
            system[at, 6] += value


@compiled
def _add_moments(system: NDArray, top: int, left: int, m: float, mx: float, mxx: float, y: float) -> None:
    for at, value in enumerate((mxx, mx * y, mx, mx * y, m * y * y, m * y, mx, m * y, m)):
        system[top + at // 3, left + at % 3] += value


@compiled
def take_step(system: NDArray, pose: Floats, side: int) -> int:
    """Solves the system and changes the pose, unless that would move it by next to nothing."""
    # Damping holds still whatever the images leave open, such as a slide along stripes.
    damping = 1 + 0.002 * (system[2, 2] + system[5, 5])
    for pivot in range(6):
        system[pivot, pivot] += damping
        for row in range(6):
            factor = (row != pivot) * system[row, pivot] / system[pivot, pivot]
            for column in range(7):
                system[row, column] -= factor * system[pivot, column]
    largest = 0.0
    for row in range(6):
        system[row, 6] /= system[row, row]
        largest = max(largest, abs(system[row, 6]))
    if largest < SETTLED:
        return 0
    for axis in range(2):
        across, down = pose[axis, 0] * 2 / side, pose[axis, 1] * 2 / side
        for term in range(3):
            pose[axis, term] += across * system[term, 6] + down * system[3 + term, 6]
    return 1

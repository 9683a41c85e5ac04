"""Image gradients, shared by HOG and SIFT."""

import numpy as np

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.frame import Frame, gray

#: Taken off every magnitude. Square roots would magnify rounding in flat regions, and it differs by machine.
ROUNDING = 2e-6


def gradients(frame: Frame, level: int) -> tuple[Floats, Floats]:
    return polar_gradients(frame.shared(gray, level))


def polar_gradients(image: Floats) -> tuple[Floats, Floats]:
    """Magnitude and direction of the central differences, which are zero across the border.

    The direction is in turns, from 0 to 1, clockwise from the right as the image is seen.
    """
    magnitude, turns = np.empty((2, *image.shape), np.float32)
    _fill_polar(image, np.zeros(image.shape[1], np.float32), magnitude, turns)
    return magnitude, turns


@compiled
def _fill_polar(image: Floats, across: Floats, magnitude: Floats, turns: Floats) -> None:
    height, width = image.shape
    single = np.float32
    for y in range(height):
        inside = 0 < y < height - 1
        row, above, below = image[y], image[y - 1 if inside else y], image[y + 1 if inside else y]
        for x in range(width - 2):
            across[x + 1] = row[x + 2] - row[x]
        for x in range(width):
            dx, dy = across[x], below[x] - above[x]
            magnitude[y, x] = max(np.sqrt(dx * dx + dy * dy) - single(ROUNDING), single(0))
            ratio = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), single(1e-20))
            # A polynomial arctangent, good to 0.06 degrees, so that the loop vectorises.
            square = ratio * ratio
            angle = ratio * (single(0.158415) + square * (single(-0.045946) + square * single(0.012531)))
            angle = single(0.25) - angle if abs(dy) > abs(dx) else angle
            angle = single(0.5) - angle if dx < 0 else angle
            turns[y, x] = single(1) - angle if dy < 0 else angle

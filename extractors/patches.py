"""Small gray patches with their brightness and contrast taken out: the finest texture and shading."""

import numpy as np

from extractors.frame import Frame, gray
from extractors.grid import Descriptors, grid_step, normalise_rows, sample_grid

SIDE = 5
#: Each level of the image, with its grid step.
LEVELS = ((0, 4), (2, 4), (4, 2))
CONTRAST_FLOOR = SIDE * SIDE * 0.01**2


def patch_descriptors(frame: Frame) -> Descriptors:
    layers = [(frame.shared(gray, level)[..., None], 1, grid_step(frame, step)) for level, step in LEVELS]
    values, positions = sample_grid(layers, side=SIDE)
    values -= values @ np.full((SIDE * SIDE, 1), 1 / SIDE**2, np.float32)
    normalise_rows(values, np.float32(CONTRAST_FLOOR))
    return Descriptors(values, positions)

"""Colour histograms and local colour statistics (Clinchant and others 2007)."""

from typing import Any

import cv2
import numpy as np

from extractors.arrays import Floats
from extractors.encoding.pyramid import cell_edges
from extractors.frame import Frame, opponent_colours, rgb_bytes
from extractors.grid import Descriptors, grid_step, sample_grid

#: Bins of hue, saturation and value.
BINS = (18, 6, 4)
CELL = 4
SIDE = 3


def colour_histogram(frame: Frame) -> Floats:
    """Pixels by colour, in the middle quarter of the image and around it: shape (1, 1, 2 x 432)."""
    hsv = cv2.cvtColor(frame.shared(rgb_bytes), cv2.COLOR_RGB2HSV)
    rows, columns = (cell_edges(side, 4) for side in hsv.shape[:2])
    everywhere, middle = (
        cv2.calcHist([part], [0, 1, 2], None, BINS, [0, 180, 0, 256, 0, 256]).ravel()
        for part in (hsv, hsv[rows[1] : rows[3], columns[1] : columns[3]])
    )
    return np.concatenate([middle, (everywhere - middle) / 3], dtype=np.float32)[None, None]


def colour_statistics(frame: Frame) -> Descriptors:
    """The means and deviations of the opponent colours in 3 x 3 cells of 4 pixels, then of 8."""
    cells = (_cell_statistics(frame.shared(opponent_colours, level)) for level in (0, 2))
    return sample_grid([(next(cells), 1, grid_step(frame, 2)), (next(cells), 1, 1)], side=SIDE)


def _cell_statistics(colours: Floats) -> Floats:
    shape = (colours.shape[1] // CELL, colours.shape[0] // CELL)
    means: Any = cv2.resize(colours, shape, interpolation=cv2.INTER_AREA)
    squares = cv2.resize(colours * colours, shape, interpolation=cv2.INTER_AREA)
    # One gray level of noise keeps the root from magnifying rounding in flat cells.
    return np.dstack([means, np.sqrt(np.maximum(squares - means * means, 0) + np.float32(255**-2))])

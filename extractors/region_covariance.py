"""Region covariance (Tuzel, Porikli and Meer 2006), under the log-Euclidean metric."""

import cv2
import numpy as np

from extractors.arrays import Floats
from extractors.encoding.covariance import log_euclidean
from extractors.encoding.pyramid import cell_edges, levels
from extractors.frame import Frame, gray
from extractors.grid import grid_positions

SIDE = 4
FLOOR = 1e-5
_DERIVATIVES = ((1, 0), (0, 1), (2, 0), (0, 2))


def pixel_values(image: Floats) -> Floats:
    """Position, brightness, and the sizes of the first and second derivatives: shape (height, width, 7)."""
    height, width = image.shape
    positions = grid_positions(np.arange(height) / height, np.arange(width) / width).reshape(height, width, 2)
    slopes = [np.abs(cv2.Sobel(image, -1, across, down, ksize=1)) for across, down in _DERIVATIVES]
    return np.dstack([positions, image, *slopes])


def region_covariance(frame: Frame, sides: tuple[int, ...]) -> Floats:
    """The logarithm of the covariance in each cell of the pyramid levels that have these sides."""
    parts = []
    for level in levels(frame.shared(_cell_moments), np.add):
        if len(level) in sides:
            sums = level.reshape(-1, 8, 8)
            means = sums / sums[:, -1:, -1:]
            covariances = means[:, :-1, :-1] - means[:, :-1, -1:] * means[:, -1:, :-1]
            parts.append(log_euclidean(covariances, FLOOR).ravel())
    return np.concatenate(parts)


def _cell_moments(frame: Frame) -> np.ndarray:
    image = frame.shared(gray, 0)
    values = np.dstack([pixel_values(image), np.ones(image.shape)])
    rows, columns = (cell_edges(length, SIDE)[1:-1] for length in image.shape)
    bands = np.split(values, rows)
    cells = [cell.reshape(-1, 8) for band in bands for cell in np.split(band, columns, axis=1)]
    return np.array([cell.T @ cell for cell in cells]).reshape(SIDE, SIDE, -1)

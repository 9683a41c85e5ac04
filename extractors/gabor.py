"""A bank of Gabor filters, and the local descriptors made of its responses.

Each filter passes a narrow band, so the magnitude of its response is found at a quarter of the image's
side: the band is cut out of the spectrum, and only that window is transformed back.
"""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.frame import Frame, gray
from extractors.grid import Descriptors, grid_positions, normalise_rows

#: Centres of the bands in cycles a pixel, and their standard deviation as a share of the centre.
FREQUENCIES = (0.24, 0.12, 0.06, 0.03)
BANDWIDTH = 0.25
ORIENTATIONS = 8
FILTERS = len(FREQUENCIES) * ORIENTATIONS
STRIDE = 4
MARGIN = 8
CONTRAST_FLOOR = 0.2


def gabor_energies(frame: Frame) -> Floats:
    """Response magnitudes at every fourth pixel, shape (32, height / 4, width / 4), finest scale first."""
    image = frame.shared(gray, 0)
    rows, columns = (side // STRIDE for side in image.shape)
    # Few distinct padded shapes keep the transforms quick and the banks reusable.
    below, right = (MARGIN + -(side + 2 * MARGIN) % 32 for side in image.shape)
    padded = cv2.copyMakeBorder(image - image.mean(), MARGIN, below, MARGIN, right, cv2.BORDER_REFLECT)
    spectrum: Any = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT)
    sources, gains = _bank(*padded.shape)
    bands = np.empty(gains.shape, np.complex64)
    _cut_bands(spectrum.view(np.complex64).ravel(), sources.ravel(), gains.ravel(), bands.ravel())
    for band in bands.view(np.float32).reshape(*gains.shape, 2):
        cv2.dft(band, band, flags=cv2.DFT_INVERSE)
    return _magnitudes(bands.view(np.float32), MARGIN // STRIDE, rows, columns)


def gabor_descriptors(frame: Frame) -> Descriptors:
    """The 32 root magnitudes at every second point, like a chessboard, with their contrast evened out."""
    energies = frame.shared(gabor_energies)
    _, rows, columns = energies.shape
    chosen = np.flatnonzero((np.arange(rows)[:, None] + np.arange(columns)) & 1)
    values: Any = cv2.transpose(energies.reshape(FILTERS, -1)).take(chosen, axis=0)
    np.sqrt(values, out=values)
    normalise_rows(values, np.float32(CONTRAST_FLOOR))
    positions = grid_positions((np.arange(rows) + 0.5) / rows, (np.arange(columns) + 0.5) / columns)
    return Descriptors(values, positions.take(chosen, axis=0))


@lru_cache(maxsize=32)
def _bank(height: int, width: int) -> tuple[NDArray[np.uint32], Floats]:
    """For each filter and each point of its window: where it lies in the spectrum, and its gain."""
    centres = np.repeat(FREQUENCIES, ORIENTATIONS)[:, None]
    angles = np.tile(np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS, len(FREQUENCIES))[:, None]

    def along(length: int, centre: NDArray) -> tuple[NDArray, Floats]:
        window = np.rint(centre * length).astype(int) + np.arange(length // STRIDE) - length // STRIDE // 2
        gain = np.exp(-0.5 * ((window / length - centre) / (BANDWIDTH * centres)) ** 2) / length
        # Vanishing gains are cut off, as subnormal numbers are slow.
        return (window % length).astype(np.uint32), np.where(gain > 1e-8, gain, 0).astype(np.float32)

    rows, row_gains = along(height, centres * np.sin(angles))
    columns, column_gains = along(width, centres * np.cos(angles))
    sources = rows[:, :, None] * np.uint32(width) + columns[:, None, :]
    return sources, row_gains[:, :, None] * column_gains[:, None, :]


@compiled
def _cut_bands(spectrum: NDArray, sources: NDArray, gains: Floats, bands: NDArray) -> None:
    for index in range(len(bands)):
        value = spectrum[sources[index]]
        bands[index] = complex(value.real * gains[index], value.imag * gains[index])


@compiled
def _magnitudes(bands: Floats, margin: int, rows: int, columns: int) -> Floats:
    """Within the margin, of rows in which real and imaginary parts alternate."""
    magnitudes = np.empty((len(bands), rows, columns), np.float32)
    for band in range(len(bands)):
        for y in range(rows):
            parts = bands[band, margin + y, 2 * margin :]
            for x in range(columns):
                magnitudes[band, y, x] = np.sqrt(parts[2 * x] ** 2 + parts[2 * x + 1] ** 2)
    return magnitudes

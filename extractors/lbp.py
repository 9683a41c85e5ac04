"""Local binary patterns (Ojala, Pietikäinen and Mäenpää 2002)."""

from functools import cache

import cv2
import numpy as np

from extractors.arrays import Floats, Indices, Pixels
from extractors.compiled import compiled
from extractors.encoding.counting import count_codes
from extractors.frame import Frame, gray_bytes, shrunk

SIDE = 4
SCALES = 3
#: Gray levels by which a neighbour must exceed the centre, or fall short of it when negative.
MARGINS = (0, 4, -3, 13, -12)


def lbp(frame: Frame) -> Floats:
    """The basic operator's patterns by cell, shape (4, 4, 256)."""
    return count_codes(patterns(frame.shared(gray_bytes)), SIDE)


def multiscale_lbp(frame: Frame) -> Floats:
    """Shares of the pattern shapes at three scales and five contrasts, whichever way the image is turned."""
    image, histograms = frame.shared(gray_bytes), []
    for scale in range(SCALES):
        image = shrunk(image, 2, least=4) if scale else image
        for margin in MARGINS:
            counts = cv2.calcHist([patterns(image, margin)], [0], None, [256], [0, 256]).ravel()
            histograms.append(np.bincount(_shape_numbers(), counts / counts.sum()))
    return np.concatenate(histograms, dtype=np.float32)[None, None]


def patterns(image: Pixels, margin: int = 0) -> Pixels:
    """For each inner pixel, a bit for each neighbour that is at least ``margin`` brighter.

    Bit 0 is the neighbour to the right, and the rest follow anticlockwise.
    """
    codes = np.empty((image.shape[0] - 2, image.shape[1] - 2), np.uint8)
    _fill_patterns(image, np.int16(margin), codes)
    return codes


@cache
def _shape_numbers() -> Indices:
    """For each pattern, which of 30 shapes it is when turned and mirrored copies count as one."""
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    copies = [
        np.roll(way, turn, axis=1) @ (1 << np.arange(8)) for way in (bits, bits[:, ::-1]) for turn in range(8)
    ]
    return np.unique(np.min(copies, axis=0), return_inverse=True)[1]


@compiled
def _fill_patterns(image: Pixels, margin: np.int16, codes: Pixels) -> None:
    for y in range(len(codes)):
        above, row, below = image[y], image[y + 1], image[y + 2]
        for x in range(codes.shape[1]):
            level = np.int16(row[x + 1] + margin)
            codes[y, x] = (
                (row[x + 2] >= level)
                | (above[x + 2] >= level) << 1
                | (above[x + 1] >= level) << 2
                | (above[x] >= level) << 3
                | (row[x] >= level) << 4
                | (below[x] >= level) << 5
                | (below[x + 1] >= level) << 6
                | (below[x + 2] >= level) << 7
            )

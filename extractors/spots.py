"""Small things that stand out from their surroundings: lesions, stains, cells and grains.

Colours are logarithms, so a difference between two places does not change with the exposure. Histograms
hold the roots of their counts, so that a spot of a few pixels still counts beside the plain ground.
"""

from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from extractors.arrays import Floats, Pixels
from extractors.frame import OPPONENTS, Frame, rgb_bytes, shrunk

_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 8)
BLOB_SCALES = (1, 1.6, 2.5, 4, 6.4)
#: Gray levels by which a blob must stand out.
BLOB_CONTRASTS = 2 ** np.arange(0, 5.1, 0.5)


def spot_colours(frame: Frame) -> Floats:
    """Pixels by how their colour differs from the median around them, shape (1, 1, 441)."""
    pixels = frame.shared(rgb_bytes)
    ground = cv2.resize(cv2.medianBlur(shrunk(pixels, 4, least=4), 11), pixels.shape[1::-1])
    smooth = cv2.GaussianBlur(pixels, (0, 0), 1)
    differences = _log_colours(smooth[::2, ::2]) - _log_colours(ground[::2, ::2])
    return _joint_histogram(differences, (0.12, 0.04, 0.1), (7, 9, 7))[None, None]


def band_colours(frame: Frame) -> Floats:
    """The same for details of three sizes, from a Laplacian pyramid: shape (1, 1, 3 x 245)."""
    level, histograms = cv2.pyrDown(cv2.GaussianBlur(_log_colours(frame.shared(rgb_bytes)), (0, 0), 0.8)), []
    for _ in range(3):
        coarser = cv2.pyrDown(level)
        detail: Any = level - cv2.pyrUp(coarser, dstsize=level.shape[1::-1])
        histograms.append(_joint_histogram(detail, (0.06, 0.02, 0.06), (7, 7, 5)))
        level = coarser
    return np.concatenate(histograms)[None, None]


def blob_counts(frame: Frame) -> Floats:
    """The peaks of differences of Gaussians, light and dark, at four sizes and eleven contrasts.

    Each value is half the root of a count, less 6, which fills a packed byte with counts of up to 600.
    """
    brightest = np.maximum.reduce(cv2.split(frame.pixels)).astype(np.float32)
    counts = []
    for finer, coarser in pairwise(cv2.GaussianBlur(brightest, (0, 0), scale) for scale in BLOB_SCALES):
        for contrast in (finer - coarser, coarser - finer):
            is_peak = (contrast >= cv2.dilate(contrast, np.ones((3, 3), np.uint8))) & (contrast > 1)
            counts.append((contrast[is_peak][:, None] > BLOB_CONTRASTS).sum(axis=0))
    return (np.sqrt(np.concatenate(counts)) / 2 - 6).astype(np.float32)


def _log_colours(pixels: Pixels) -> Any:
    return cv2.transform(cv2.LUT(np.ascontiguousarray(pixels), _LOGARITHMS), OPPONENTS)


def _joint_histogram(differences: Floats, units: tuple[float, ...], bins: tuple[int, ...]) -> Floats:
    """The bins are about a unit wide near zero, and grow away from it."""
    in_units = differences.reshape(-1, 3) / np.array(units, np.float32)
    steps = np.rint(1.2 * np.arcsinh(in_units)).astype(np.intp)
    codes = np.ravel_multi_index(tuple((steps + np.array(bins) // 2).T), bins, mode="clip")
    return np.sqrt(np.bincount(codes, minlength=int(np.prod(bins))) / len(codes)).astype(np.float32)

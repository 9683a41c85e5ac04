"""True copies: resized or recompressed, but not cropped, turned or recoloured.

Two images are copies only if no cell of their thumbnails differs by more than recompression explains, and the
fine detail agrees too. The test leans towards "different": a false copy hides real data.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.duplicates.fingerprints import Records, smoothed, thumbnails

#: What resizing and JPEG may change, in levels of 255: in a flat cell, at most on an edge, and in colour.
FLAT_TOLERANCE = 5
EDGE_TOLERANCE = 18
CHROMA_TOLERANCE = 16
#: How fast the tolerance grows with the contrast around a cell.
TOLERANCE_SLOPE = 0.2
#: The share of the detail that may differ: 0 for equal images, about 1 for unrelated ones.
DETAIL_TOLERANCE = 0.2
#: Counted as differing in every cell, so that two almost blank images have too little detail to match.
DETAIL_PRIOR = 0.25
#: Thumbnails are compared at this side.
CELLS = 32
#: A copy that was shrunk this much, to below this side, has lost its fine detail: coarse cells must do.
SHRUNK, TINY_SIDE, COARSE_CELLS = 1.5, 48, 8


def are_copies(first: Records, second: Records) -> NDArray[np.bool_]:
    """For each two fingerprints, whether they are of the same picture."""
    tints = np.abs(first["chroma"].astype(np.int16) - second["chroma"])
    alike = (tints.max(axis=(1, 2, 3)) <= CHROMA_TOLERANCE) & (tints.mean(axis=(1, 2, 3)) <= FLAT_TOLERANCE)
    # This is quick, and few pairs pass it.
    alike &= np.abs(thumbnails(first, 4) - thumbnails(second, 4)).max(axis=(1, 2)) <= 3 * EDGE_TOLERANCE
    alike[alike] = _same_gray(first[alike], second[alike])
    return alike


def _same_gray(first: Records, second: Records) -> NDArray[np.bool_]:
    one, other = (smoothed(thumbnails(records), CELLS, 0.3) for records in (first, second))
    alike = _gradients_agree(one, other)
    alike[alike] = _cells_agree(one[alike], other[alike])

    smaller, larger = np.sort([first["source_side"], second["source_side"]], axis=0)
    shrunk = (smaller < TINY_SIDE) & (larger >= SHRUNK * smaller)
    one, other = (smoothed(images[shrunk], COARSE_CELLS, 0.35) for images in (one, other))
    alike[shrunk] |= _gradients_agree(one, other) & (np.abs(one - other) <= FLAT_TOLERANCE).all(axis=(1, 2))
    return alike


def _gradients_agree(one: Floats, other: Floats) -> NDArray[np.bool_]:
    """Two faint textures are close in every cell, but their gradients are unrelated."""
    prior = DETAIL_PRIOR * one.shape[1] ** 2
    return _detail(one - other) + prior <= DETAIL_TOLERANCE * (_detail(one) + _detail(other))


def _detail(images: Floats) -> Floats:
    down, across = np.diff(images, axis=1), np.diff(images, axis=2)
    return np.einsum("nij,nij->n", down, down) + np.einsum("nij,nij->n", across, across)


def _cells_agree(one: Floats, other: Floats) -> list[bool]:
    """One cell is enough to tell two frames apart, so that a small defect is not averaged away."""
    around, agree = np.ones((3, 3), np.uint8), []
    for pair in zip(one, other, strict=True):
        contrast = np.minimum(*(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, around) for image in pair))
        tolerance = np.minimum(FLAT_TOLERANCE + TOLERANCE_SLOPE * contrast, EDGE_TOLERANCE)
        agree.append(bool((np.abs(pair[0] - pair[1]) <= tolerance).all()))
    return agree

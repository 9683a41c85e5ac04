"""Laying what is transparent over a backdrop against which it shows."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels
from featcomb_app.images.depth import to_eight_bits
from featcomb_app.images.raster import Raster, bands

WHITE, BLACK, GRAY = 255, 0, 128
#: In order of preference.
BACKDROPS = (WHITE, BLACK, GRAY)
#: Gray levels within which a colour is lost against a backdrop.
_TOO_CLOSE = 24
#: The share of the drawings' outlines that the preferred backdrop may hide.
_TOLERATED = 0.1
_ALPHA_DEPTHS = (8, 10, 12, 14, 16, 32)


def opacity(raster: Raster) -> Pixels | None:
    """Alpha in 8 bits, unless it is unused: opaque throughout, or zero throughout."""
    if (alpha := raster.alpha) is None:
        return None
    if alpha.dtype != np.uint8 or raster.declared_range:
        top = float(alpha.max(where=np.isfinite(alpha), initial=0))
        opaque = next((2**bits - 1 for bits in _ALPHA_DEPTHS if top < 2**bits), top)
        is_fraction = alpha.dtype.kind in "fb" and top < 1.1
        alpha = to_eight_bits(Raster(alpha), (0, 1) if is_fraction else raster.declared_range or (0, opaque))
    return alpha if alpha.min() < 255 and alpha.any() else None


def laid_over(colours: Pixels, alpha: Pixels, backdrop: int) -> Pixels:
    """A drawing that would vanish altogether gets the opposite backdrop."""
    pixels = _blend(colours, alpha, backdrop)
    if (contrast := _contrast(pixels, backdrop)) < _TOO_CLOSE:
        opposite = BLACK if backdrop >= GRAY else WHITE
        if _contrast(other := _blend(colours, alpha, opposite), opposite) > contrast:
            return other
    return pixels


def hidden_shares(colours: Pixels, alpha: Pixels) -> NDArray[np.float64]:
    """For each of ``BACKDROPS``, how much of the drawing's outline would be lost against it."""
    outline = (alpha > 0) & (cv2.erode(alpha, np.ones((3, 3), np.uint8)) < 255)
    ink = np.atleast_3d(colours)[outline].astype(np.int16)
    is_hidden = [np.abs(ink - backdrop).max(axis=1) < _TOO_CLOSE for backdrop in BACKDROPS]
    return np.average(is_hidden, axis=1, weights=alpha[outline].astype(np.float64))


def best_backdrop(shares: Sequence[NDArray[np.float64]]) -> int:
    """From the ``hidden_shares`` of a set's images."""
    if not shares:
        return WHITE
    return BACKDROPS[int(np.argmin(np.maximum(np.mean(shares, axis=0), _TOLERATED)))]


def _contrast(pixels: Pixels, backdrop: int) -> int:
    return max(int(pixels.max()) - backdrop, backdrop - int(pixels.min()))


def _blend(colours: Pixels, alpha: Pixels, backdrop: int) -> Pixels:
    if colours.ndim == 3:
        alpha = alpha[..., np.newaxis]
    pixels = np.empty(colours.shape, np.uint8)
    for rows in bands(*colours.shape[:2]):
        share = alpha[rows].astype(np.uint16)
        pixels[rows] = (colours[rows] * share + backdrop * (255 - share) + 127) // 255
    return pixels

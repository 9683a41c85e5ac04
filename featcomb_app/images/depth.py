"""Samples of any depth, with or without alpha, as opaque 8-bit pixels."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

#: (H, W) gray, or (H, W, C) with C = 2 (gray and alpha), 3 (RGB) or 4 (RGBA); of any real type.
Samples = NDArray[Any]

_BAND_PIXELS = 1 << 20
_CAMERA_DEPTHS = (8, 10, 12, 14, 16)
_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def bands(height: int, width: int) -> Iterator[slice]:
    """Runs of rows, small enough that working on one at a time needs little memory."""
    step = max(1, _BAND_PIXELS // width)
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def is_high_depth(samples: Samples) -> bool:
    return samples.dtype != np.uint8 and samples.dtype != np.bool_


def split_alpha(samples: Samples) -> tuple[Samples, Samples | None]:
    if samples.ndim == 2 or samples.shape[2] == 3:
        return samples, None
    return samples[..., 0] if samples.shape[2] == 2 else samples[..., :3], samples[..., -1]


def to_eight_bits(samples: Samples, intensity_range: tuple[float, float] | None) -> NDArray[np.uint8]:
    """Gray or RGB pixels, with whatever is transparent laid over white."""
    colour, alpha = split_alpha(samples)
    if colour.dtype == np.bool_:
        colour = _stretch(colour, 0, 1)
    elif colour.dtype != np.uint8:
        colour = _stretch(colour, *(intensity_range or evident_range(colour)))
    if alpha is None:
        return colour
    return _over_white(colour, alpha if alpha.dtype == np.uint8 else _stretch(alpha, *evident_range(alpha)))


def evident_range(samples: Samples) -> tuple[float, float]:
    """The values that mean black and white, judging by one image alone."""
    if is_widened(samples, 65535):
        return 0, 65535
    low, high = extremes(samples)
    # Resampling and filtering overshoot a little.
    if samples.dtype.kind in "fb" and low > -0.1 and high < 1.1:
        is_faint = 0 < high < 0.5 / 255
        return (0, high) if is_faint else (0, 1)
    if low < 0:
        return low, (high if high > low else 0)
    if samples.dtype.kind == "f" and high < 16 and not is_widened(samples, 255):
        return 0, high
    return 0, next((2**bits - 1 for bits in _CAMERA_DEPTHS if high < 2**bits), high)


def is_widened(samples: Samples, white: int) -> bool:
    """Whether these are just the 256 levels of an 8-bit image, spread from 0 to `white`."""
    for rows in (slice(0, 1), *bands(*samples.shape[:2])):  # The first row settles most images.
        band = samples[rows]
        if not (band.min() >= 0 and float(band.max()) <= white):
            return False
        values = band.astype(np.float32)
        step = np.float32(white / 255)
        if not np.allclose(values, np.rint(values / step) * step, rtol=1e-6, atol=0):
            return False
    return True


def extremes(samples: Samples) -> tuple[float, float]:
    """The lowest and highest finite values that two touching pixels reach: no lone hot or dead pixel."""
    lows, highs = [], []
    for rows in bands(*samples.shape[:2]):
        band = np.ascontiguousarray(samples[rows], dtype=np.result_type(samples.dtype.type, np.float32))
        finite = np.isfinite(band)
        if not finite.any():
            continue
        low, high = band.min(where=finite, initial=np.inf), band.max(where=finite, initial=-np.inf)
        if min(band.shape[:2]) >= 3:
            floored, ceiled = np.where(finite, band, low), np.where(finite, band, high)
            paired_high = np.minimum(floored, cv2.dilate(floored, _NEIGHBOURS)).max()
            paired_low = np.maximum(ceiled, cv2.erode(ceiled, _NEIGHBOURS)).min()
            if paired_low <= paired_high:
                low, high = paired_low, paired_high
        lows.append(float(low))
        highs.append(float(high))
    return min(lows, default=0.0), max(highs, default=0.0)


def _stretch(samples: Samples, low: float, high: float) -> NDArray[np.uint8]:
    pixels = np.empty(samples.shape, np.uint8)
    for rows in bands(*samples.shape[:2]):
        band = samples[rows].astype(np.float64)
        np.fmin(np.fmax(band, low, out=band), high, out=band)  # Unlike clip, fmax turns NaN into black.
        band -= low
        band /= high - low
        band *= 255
        pixels[rows] = np.rint(band, out=band)
    return pixels


def _over_white(colour: NDArray[np.uint8], alpha: NDArray[np.uint8]) -> NDArray[np.uint8]:
    if alpha.min() == 255:
        return colour
    if colour.ndim == 3:
        alpha = alpha[..., np.newaxis]
    pixels = np.empty(colour.shape, np.uint8)
    for rows in bands(*colour.shape[:2]):
        ink = (255 - colour[rows]).astype(np.uint16) * alpha[rows]
        pixels[rows] = 255 - (ink + 127) // 255
    return pixels

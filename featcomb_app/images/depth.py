"""Samples of any depth as 8-bit pixels. What is black and white is known, or given, and never guessed."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from featcomb_app.images.raster import Range, Raster, bands

_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
_SIXTEEN_BITS = (0, 65535)


def to_eight_bits(raster: Raster, limits: Range | Sequence[Range] | None) -> NDArray[np.uint8]:
    """With one range for all channels, or one each. An 8-bit image needs none. No data is black."""
    if raster.samples.dtype == np.uint8 and limits is None:
        return raster.samples if raster.missing is None else raster.samples * ~raster.missing
    low, high = np.array(limits or (0, 1), np.float64).T
    pixels = np.empty(raster.samples.shape, np.uint8)
    for rows in bands(*raster.samples.shape[:2]):
        band = raster.values(rows)
        np.fmin(np.fmax(band, low, out=band), high, out=band)  # Unlike clip, fmax turns NaN into black.
        band -= low
        band /= high - low
        band *= 255
        pixels[rows] = np.rint(band, out=band)
    return pixels


def known_range(raster: Raster) -> Range | None:
    """Black and white, if the file declares them or the samples leave no doubt."""
    if limits := raster.declared_range or widened_range(raster):
        return limits
    if raster.samples.dtype.kind == "f":
        low, high = extremes(raster)
        # Resampling overshoots a little. Values too faint to show are in some other unit.
        return (0, 1) if low > -0.1 and 0.5 / 255 <= high < 1.1 else None
    return _SIXTEEN_BITS if raster.samples.dtype.type is np.uint16 and _fills_sixteen_bits(raster) else None


def widened_range(raster: Raster) -> Range | None:
    """The range over which these are just the 256 levels of an 8-bit image, if there is one."""
    dtype = raster.samples.dtype
    candidates: list[Range] = [_SIXTEEN_BITS, (0, 1)] if dtype.kind == "f" else [_SIXTEEN_BITS]
    if dtype.kind in "ui" and dtype.itemsize <= 4:
        whole_type = (np.iinfo(dtype).min, np.iinfo(dtype).max)
        candidates = [whole_type] if dtype.itemsize == 1 else [*candidates, whole_type]
    if dtype.itemsize > 2 or dtype.kind == "f":  # In 16 bits, values below 256 are a camera's dark frames.
        candidates.append((0, 255))
    return next((limits for limits in candidates if _has_only_eight_bit_levels(raster, *limits)), None)


def extremes(raster: Raster) -> Range:
    """The lowest and highest finite values that two touching pixels reach: no lone hot or dead pixel.

    Both are NaN if there is no finite value.
    """
    lows, highs = [], []
    for rows in bands(*raster.samples.shape[:2]):
        band = raster.values(rows, np.result_type(raster.samples.dtype.type, np.float32))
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
    return min(lows, default=np.nan), max(highs, default=np.nan)


def range_to_show(raster: Raster) -> Range:
    """For a picture that people look at, and that nothing is measured on."""
    low, high = np.nan_to_num(extremes(raster)).tolist()
    return (low, high) if low < high else (min(low, 0), high if high > 0 else 1)


def _has_only_eight_bit_levels(raster: Raster, low: float, high: float) -> bool:
    for rows in (slice(0, 1), *bands(*raster.samples.shape[:2])):  # The first row settles most images.
        values = raster.values(rows)
        values = values[~np.isnan(values)]
        if not ((values >= low) & (values <= high)).all():
            return False
        levels = (values - low) / ((high - low) / 255)
        if not np.allclose(levels, np.rint(levels), rtol=1e-6, atol=0):
            return False
    return True


def _fills_sixteen_bits(raster: Raster) -> bool:
    """Whether no camera of fewer bits could have made it, even with an offset or with saturated spots."""
    step = max(1, min(raster.samples.shape[:2]) // 128)
    values = raster.values(np.s_[::step, ::step])
    values = values[values < 65535]
    low, high = np.quantile(values, (0.01, 0.99)) if values.size else (0, 0)
    return bool(high >= 2**15 and high - low >= 2**14)

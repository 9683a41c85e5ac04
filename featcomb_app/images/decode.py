"""Any image to the 8-bit pixels that features are taken from. Training and prediction both come here."""

import math
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.depth import Samples, evident_range, is_high_depth, split_alpha, to_eight_bits
from featcomb_app.images.opening import ImageSource, OpenImage, Raster, open_image
from featcomb_app.images.view import Crop, View, working_shape

# A JPEG decoded at barely the working size would be blurred by the second, fractional, shrink.
_DRAFT_MARGIN = 1.5

# Interpolation often lands on an exact half, where the last bit would decide the rounding.
_JUST_OVER_HALF = np.float32(0.5031)

# Huge images take turns, so that the memory they need doesn't grow with the number of threads.
_HUGE_PIXELS = 30_000_000
_decoding_huge_image = threading.Lock()

# EXIF orientation: whether to swap the axes, then the steps along rows and along columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def decode(source: ImageSource, view: View) -> NDArray[np.uint8]:
    """The upright, cropped image at its working shape: (H, W) if it is gray, else (H, W, 3) RGB.

    The array is a new, C-contiguous one. Threads may call this at once.
    """
    return decode_with_side(source, view)[0]


def decode_with_side(source: ImageSource, view: View) -> tuple[NDArray[np.uint8], float]:
    """Also the mean side of the region before it was scaled."""
    shape_for = partial(working_shape, size=view.size)
    pixels, region_shape = decode_to_shape(source, shape_for, view.crop, view.intensity_range)
    return pixels, math.sqrt(math.prod(region_shape))


def decode_to_shape(
    source: ImageSource,
    shape_for: Callable[[int, int], tuple[int, int]],
    crop: Crop | None = None,
    intensity_range: tuple[float, float] | None = None,
) -> tuple[NDArray[np.uint8], tuple[int, int]]:
    """The pixels at the height and width that `shape_for` gives for the region's, and the region's own."""
    with open_image(source) as image:
        reduction = _draft(image, shape_for, crop)
        is_huge = image.width * image.height > _HUGE_PIXELS * reduction**2
        with _decoding_huge_image if is_huge else nullcontext():
            raster = image.read()
            if intensity_range is None and is_high_depth(raster.samples):
                intensity_range = evident_range(split_alpha(raster.samples)[0])
            region, shape = upright_region(image, raster, crop, reduction)
            return _resize(
                _gray_if_neutral(to_eight_bits(region, intensity_range)), *shape_for(*shape)
            ), shape


def upright_region(
    image: OpenImage, raster: Raster, crop: Crop | None, reduction: int = 1
) -> tuple[Samples, tuple[int, int]]:
    """The part of a raster that a model sees, and its height and width before any reduction."""
    height, width = raster.samples.shape[:2] if reduction == 1 else (image.height, image.width)
    # A reduced JPEG's size is rounded up, and the sliver would shift the picture once it is flipped.
    samples = raster.samples[: round(height / reduction), : round(width / reduction)]
    if raster.orientation in _UPRIGHT:
        swapped, row_step, column_step = _UPRIGHT[raster.orientation]
        if swapped:
            samples, height, width = samples.swapaxes(0, 1), width, height
        samples = samples[::row_step, ::column_step]
    if crop is None:
        return samples, (height, width)

    x, y, crop_width, crop_height = crop
    if x + crop_width > width or y + crop_height > height:
        raise UnreadableImageError(
            f"the crop {x},{y},{crop_width},{crop_height} reaches outside this {width} x {height} image"
        )
    left, top, right, bottom = (round(edge / reduction) for edge in (x, y, x + crop_width, y + crop_height))
    return samples[top:bottom, left:right], (crop_height, crop_width)


def _draft(image: OpenImage, shape_for: Callable[[int, int], tuple[int, int]], crop: Crop | None) -> int:
    """Have a large JPEG decoded at a half, a quarter or an eighth of its size. Returns that divisor."""
    if image.jpeg is None:
        return 1
    width, height = crop[2:] if crop else (image.width, image.height)
    target_height, target_width = shape_for(height, width)
    most = int(min(height / target_height, width / target_width) / _DRAFT_MARGIN)
    if most < 2:
        return 1
    drafted = image.jpeg.draft(None, (max(1, image.width // most), max(1, image.height // most)))
    return round(image.width / drafted[1][2]) if drafted else 1


def _gray_if_neutral(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    if pixels.ndim == 2:
        return pixels
    for part in (pixels[len(pixels) // 2], pixels):  # One row settles most colour images.
        if (part[..., 0] != part[..., 1]).any() or (part[..., 0] != part[..., 2]).any():
            return pixels
    return pixels[..., 0]


def _resize(pixels: Samples, height: int, width: int) -> Samples:
    if pixels.shape[:2] == (height, width):
        return np.array(pixels, order="C")
    pixels = np.ascontiguousarray(pixels)
    # OpenCV averages over areas only when neither side grows, so shrinking and enlarging are two steps.
    shrunk_height, shrunk_width = min(height, pixels.shape[0]), min(width, pixels.shape[1])
    if pixels.shape[:2] != (shrunk_height, shrunk_width):
        pixels = cv2.resize(pixels, (shrunk_width, shrunk_height), interpolation=cv2.INTER_AREA)
    if pixels.shape[:2] != (height, width):
        # On bytes, OpenCV builds with and without Intel's IPP round one pixel in twenty differently.
        enlarged = cv2.resize(pixels.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
        pixels = (enlarged + _JUST_OVER_HALF).clip(0, 255).astype(np.uint8)
    return pixels

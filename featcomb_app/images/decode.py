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
from featcomb_app.images.depth import known_range, range_to_show, to_eight_bits
from featcomb_app.images.opening import ImageSource, open_image
from featcomb_app.images.raster import OpenImage, Range, Raster, Samples
from featcomb_app.images.transparency import BLACK, WHITE, laid_over, opacity
from featcomb_app.images.view import Crop, View, working_shape

ShapeRule = Callable[[int, int], tuple[int, int]]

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
    """The upright, cropped image at its working shape: (H, W) gray, (H, W, 3) RGB, or a stack's (H, W, C).

    The array is a new, C-contiguous one. Threads may call this at once.
    """
    return decode_with_side(source, view)[0]


def decode_with_side(source: ImageSource, view: View) -> tuple[NDArray[np.uint8], float]:
    """Also the mean side of the region before it was scaled."""
    pixels, region_shape = decode_to_shape(source, partial(working_shape, size=view.size), view=view)
    return pixels, math.sqrt(math.prod(region_shape))


def decode_to_shape(
    source: ImageSource,
    shape_for: ShapeRule | None = None,
    crop: Crop | None = None,
    view: View | None = None,
) -> tuple[NDArray[np.uint8], tuple[int, int]]:
    """A region of the upright image at any size, and the region's own height and width.

    ``shape_for`` turns the region's height and width into the result's; without it, nothing is scaled.
    ``crop`` is in pixels of the upright original, and takes the place of the view's.
    Without a ``view`` the result is for showing: any channels will do, and an unknown range is stretched.
    """
    crop = crop or (view.crop if view else None)
    with open_image(source, view.channels if view else None) as image:
        reduction = _reduce(image, shape_for, crop) if shape_for else 1
        is_huge = image.width * image.height > _HUGE_PIXELS * reduction**2
        with _decoding_huge_image if is_huge else nullcontext():
            raster = image.read()
            if view:
                _check_channels(raster, view.channels)
            limits = black_and_white(raster, view)
            if (alpha := opacity(raster)) is not None:
                backdrop = BLACK if raster.is_stack else view.backdrop if view else WHITE
                opaque = laid_over(to_eight_bits(raster, limits), alpha, backdrop)
                raster = Raster(opaque, orientation=raster.orientation, is_stack=raster.is_stack)
                limits = None
            region, shape = upright_region(image, raster, crop, reduction)
            pixels = to_eight_bits(region, limits)
            if not (raster.is_stack or (view and view.channels)):
                pixels = _gray_if_neutral(pixels)
            return _resize(pixels, *(shape_for(*shape) if shape_for else shape)), shape


def upright_size(source: ImageSource) -> tuple[int, int]:
    """The height and width of the upright original."""
    with open_image(source) as image:
        reduction = image.reduce(8) if image.reduce else 1
        return upright_region(image, image.read(), None, reduction)[1]


def upright_region(
    image: OpenImage, raster: Raster, crop: Crop | None, reduction: int = 1
) -> tuple[Raster, tuple[int, int]]:
    """The part of a raster that a model sees, and its height and width before any reduction."""
    height, width = raster.samples.shape[:2] if reduction == 1 else (image.height, image.width)
    # A reduced JPEG's size is rounded up, and the sliver would shift the picture once it is flipped.
    rows, columns = max(1, round(height / reduction)), max(1, round(width / reduction))
    swapped, row_step, column_step = _UPRIGHT.get(raster.orientation, (False, 1, 1))
    if swapped:
        height, width = width, height

    x, y, crop_width, crop_height = crop or (0, 0, width, height)
    if min(x, y) < 0 or x + crop_width > width or y + crop_height > height:
        raise UnreadableImageError(
            f"the crop {x},{y},{crop_width},{crop_height} reaches outside this {width} x {height} image"
        )
    left, top, right, bottom = (round(edge / reduction) for edge in (x, y, x + crop_width, y + crop_height))

    def pick(samples: Samples) -> Samples:
        samples = samples[:rows, :columns].swapaxes(0, int(swapped))
        return samples[::row_step, ::column_step][top : max(bottom, 1), left : max(right, 1)]

    return raster.part(pick), (crop_height, crop_width)


def _check_channels(raster: Raster, expected: int | None) -> None:
    if raster.channels != expected if expected else raster.is_stack:
        found = "one channel" if raster.channels == 1 else f"{raster.channels} channels"
        wanted = f"images of {expected} channels" if expected else "gray or colour pictures"
        raise UnreadableImageError(f"it has {found}, and the model is for {wanted}")


def black_and_white(raster: Raster, view: View | None) -> Range | tuple[Range, ...] | None:
    """The range, or each channel's, that is spread over 8 bits. None if the samples are 8-bit already."""
    if not raster.is_high_depth:
        return None
    if limits := (view and (view.intensity_range or view.channel_ranges)) or known_range(raster):
        return limits
    if view is None:
        return range_to_show(raster)
    raise UnreadableImageError(
        f"nothing says which of its {raster.samples.dtype.name} values are black and white; "
        "give the range, such as --range 0,4095 for a 12-bit camera (in Python, intensity_range)"
    )


def _reduce(image: OpenImage, shape_for: ShapeRule, crop: Crop | None) -> int:
    """Have a large JPEG decoded at a half, a quarter or an eighth of its size. Returns that divisor."""
    if image.reduce is None:
        return 1
    width, height = crop[2:] if crop else (image.width, image.height)
    target_height, target_width = shape_for(height, width)
    most = int(min(height / target_height, width / target_width) / _DRAFT_MARGIN)
    return image.reduce(most) if most >= 2 else 1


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
    if pixels.ndim == 3 and pixels.shape[2] > 4:  # More than OpenCV takes at once.
        return np.dstack([_resize(channel, height, width) for channel in np.moveaxis(pixels, 2, 0)]).copy()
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

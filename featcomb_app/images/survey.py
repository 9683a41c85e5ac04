"""Choosing the view that suits a set of training images."""

import logging
import math
import statistics
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.decode import upright_region
from featcomb_app.images.depth import Samples, extremes, is_widened, split_alpha
from featcomb_app.images.opening import ImageSource, open_image
from featcomb_app.images.view import Crop, View

logger = logging.getLogger(__name__)

_SAMPLE_SIZE = 400
_SMALLEST_CHOSEN_SIZE = 32
_LARGEST_CHOSEN_SIZE = 256
_NOTABLE_SHRINK = 4
# Room beyond the values seen, in which a speck that was taken for a hot pixel still shows.
_HEADROOM = 1 / 16
_FRAMES_TO_TELL_AN_ODD_ONE = 10


def fit_view(sources: Sequence[ImageSource], *, size: int | None, crop: Crop | None) -> View:
    """Choose the size, unless it is given, and for a mostly high-depth set one intensity range.

    Images that can't be read are ignored: they are reported when they are decoded.
    """
    requested = View(_LARGEST_CHOSEN_SIZE if size is None else size, crop)
    sides, high_depth = [], []
    for source in _sample(sources):
        with suppress(UnreadableImageError), open_image(source) as image:
            width, height = requested.crop[2:] if requested.crop else (image.width, image.height)
            sides.append(math.sqrt(width * height))
            if image.is_high_depth:
                high_depth.append(source)
    if not sides:
        return requested

    typical_side = statistics.median(sides)
    if size is None:
        size = min(_LARGEST_CHOSEN_SIZE, max(_SMALLEST_CHOSEN_SIZE, 8 * round(2 * typical_side / 8)))
    if typical_side > _NOTABLE_SHRINK * size:
        logger.warning(
            "Typical images are shrunk %.1f-fold, so fine detail is lost. If the classes differ in small "
            "details, raise --size (now %d) or pick out the region that matters with --crop X,Y,W,H.",
            typical_side / size,
            size,
        )
    is_mostly_high_depth = 2 * len(high_depth) > len(sides)
    return View(size, crop, _fit_intensity_range(high_depth, crop) if is_mostly_high_depth else None)


def _sample(sources: Sequence[ImageSource]) -> list[ImageSource]:
    # Not evenly spaced: classes or cameras that alternate could all fall between the steps.
    chosen = np.random.default_rng(0).choice(len(sources), min(len(sources), _SAMPLE_SIZE), replace=False)
    return [sources[index] for index in sorted(chosen.tolist())]


def _fit_intensity_range(sources: list[ImageSource], crop: Crop | None) -> tuple[float, float] | None:
    frame_extremes, all_eight_bit = [], True
    for source in sources:
        with suppress(UnreadableImageError), open_image(source) as image:
            colour, _ = split_alpha(upright_region(image, image.read(), crop)[0])
            frame_extremes.append(extremes(colour))
            all_eight_bit = all_eight_bit and _is_eight_bit_at_heart(colour)
    if all_eight_bit:
        return None

    lows, highs = np.array(frame_extremes).T
    low, high = float(lows.min()), float(highs.max())
    if len(lows) >= _FRAMES_TO_TELL_AN_ODD_ONE:
        # One saturated frame must not squeeze all the others into a few gray levels.
        usual_low = float(np.quantile(lows, 0.02, method="higher"))
        usual_high = float(np.quantile(highs, 0.98, method="lower"))
        if (usual_span := usual_high - usual_low) > 0:
            low, high = max(low, usual_low - usual_span), min(high, usual_high + usual_span)
    headroom = (high - low) * _HEADROOM
    if not 0 < headroom < math.inf:
        return None
    return (low - headroom if low < 0 else max(0.0, low - headroom)), high + headroom


def _is_eight_bit_at_heart(samples: Samples) -> bool:
    """Such images need no range, and without one they train the same model as their 8-bit twins."""
    # 16-bit values below 256 are a camera's dark frames, and brighter ones may follow.
    whites = (65535,) if samples.dtype.type is np.uint16 else (1, 255, 65535)
    return any(is_widened(samples, white) for white in whites)

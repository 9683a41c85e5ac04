"""Choosing the view that suits a set of training images."""

import logging
import math
import operator
import os
import statistics
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.decode import black_and_white, upright_region
from featcomb_app.images.depth import extremes, known_range, to_eight_bits, widened_range
from featcomb_app.images.opening import ImageSource, open_image
from featcomb_app.images.raster import OpenImage, Range, Raster
from featcomb_app.images.transparency import best_backdrop, hidden_shares, opacity
from featcomb_app.images.view import Crop, View

logger = logging.getLogger(__name__)

_SAMPLE_SIZE = 400
_TRANSPARENT_SAMPLE_SIZE = 24
_PLANES_SAMPLE_SIZE = 24
_SMALLEST_CHOSEN_SIZE = 32
_LARGEST_CHOSEN_SIZE = 256
_NOTABLE_SHRINK = 4
# Room beyond the values seen, in which a speck that was taken for a hot pixel still shows.
_HEADROOM = 1 / 16
_FRAMES_TO_TELL_AN_ODD_ONE = 10


@dataclass(frozen=True)
class _Depth:
    """What one high-depth image shows of its set's range."""

    #: For each channel of a stack, or for a picture's colours together.
    extremes: list[Range]
    known_range: Range | None
    is_eight_bit_at_heart: bool


@dataclass(frozen=True)
class _Look:
    source: ImageSource
    side: float
    has_alpha: bool
    plane_note: str
    channels: int | None = None
    depth: _Depth | None = None


def fit_view(
    sources: Sequence[ImageSource],
    *,
    size: int | None,
    crop: Crop | None,
    intensity_range: Range | None = None,
) -> View:
    """Choose the channels and the backdrop and, unless they are given, the size and the range.

    The sources must be ``settled``. Those that can't be read are ignored: decoding them reports it.
    """
    view = View(_LARGEST_CHOSEN_SIZE if size is None else size, crop, intensity_range)
    sample = _sample(sources, _SAMPLE_SIZE)
    looks = _looks(sample, view.crop, None)
    if {None, 4} <= {look.channels for look in looks}:  # What passed for padding may be a blank band.
        looks = _looks(sample, view.crop, 4)
    if not looks:
        return view
    _say_once([(look.source, look.plane_note) for look in looks])

    counts = Counter(look.channels for look in looks)
    channels = max(counts, key=lambda count: (counts[count], count or 0))
    looks = [look for look in looks if look.channels == channels]
    view = replace(view, size=_fit_size([look.side for look in looks], size), channels=channels)

    depths = [look.depth for look in looks if look.depth]
    if intensity_range is None and 2 * len(depths) > len(looks) and _need_a_range(depths):
        ranges = tuple(map(_fit_range, np.array([depth.extremes for depth in depths]).swapaxes(0, 1)))
        view = replace(view, channel_ranges=ranges) if channels else replace(view, intensity_range=ranges[0])
    if channels:
        return view
    return replace(view, backdrop=_fit_backdrop([look.source for look in looks if look.has_alpha], view))


def say_which_plane(sources: Sequence[ImageSource]) -> None:
    """Warn, once, if there are z-stacks or time series among the TIFF files. ``fit_view`` does so itself."""
    notes = []
    tiffs = [one for one in sources if _name(one).lower().endswith((".tif", ".tiff", ".btf", ".tf8", ".lsm"))]
    for source in _sample([one for one in tiffs if os.path.isfile(_name(one))], _PLANES_SAMPLE_SIZE):  # noqa: PTH113
        with suppress(UnreadableImageError), open_image(source) as image:
            notes.append((source, image.plane_note))
    _say_once(notes)


def _say_once(notes: list[tuple[ImageSource, str]]) -> None:
    if found := next((pair for pair in notes if pair[1]), None):
        logger.warning(
            "%s is %s, as with any other such file. Export another plane or a projection to use that.",
            _name(found[0]) or "An image",
            found[1],
        )


def _name(source: ImageSource) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else ""


def _sample(sources: Sequence[ImageSource], count: int) -> list[ImageSource]:
    # Not evenly spaced: classes or cameras that alternate could all fall between the steps.
    chosen = np.random.default_rng(0).choice(len(sources), min(len(sources), count), replace=False)
    return [sources[index] for index in sorted(chosen.tolist())]


def _looks(sources: list[ImageSource], crop: Crop | None, channels: int | None) -> list[_Look]:
    looks = []
    for source in sources:
        with suppress(UnreadableImageError), open_image(source, channels) as image:
            looks.append(_look(source, image, crop))
    return looks


def _look(source: ImageSource, image: OpenImage, crop: Crop | None) -> _Look:
    side = math.sqrt(math.prod(crop[2:] if crop else (image.width, image.height)))
    if image.is_plain:
        return _Look(source, side, image.has_alpha, image.plane_note)
    raster = upright_region(image, image.read(), crop)[0]
    channels = raster.channels if raster.is_stack else None
    depth = _depth(raster._replace(alpha=None)) if raster.is_high_depth else None
    return _Look(source, side, raster.alpha is not None, image.plane_note, channels, depth)


def _depth(raster: Raster) -> _Depth:
    picks = [operator.itemgetter((..., at)) for at in range(raster.channels)]
    parts = map(raster.part, picks) if raster.is_stack else [raster]
    return _Depth(list(map(extremes, parts)), known_range(raster), widened_range(raster) is not None)


def _fit_size(sides: list[float], size: int | None) -> int:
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
    return size


def _need_a_range(depths: list[_Depth]) -> bool:
    """Widened 8-bit images train the same model as their twins. Files on different scales keep their own."""
    # A blank frame fits any scale.
    scales = {depth.known_range for depth in depths if np.ptp(depth.extremes) > 0}
    are_on_own_scales = None not in scales and len(scales) > 1
    return not (are_on_own_scales or all(depth.is_eight_bit_at_heart for depth in depths))


def _fit_range(frame_extremes: np.ndarray) -> Range:
    lows, highs = frame_extremes[~np.isnan(frame_extremes[:, 0])].T
    low, high = (float(lows.min()), float(highs.max())) if len(lows) else (0.0, 0.0)
    if len(lows) >= _FRAMES_TO_TELL_AN_ODD_ONE:
        # One saturated frame must not squeeze all the others into a few gray levels.
        usual_low = float(np.quantile(lows, 0.02, method="higher"))
        usual_high = float(np.quantile(highs, 0.98, method="lower"))
        if (usual_span := usual_high - usual_low) > 0:
            low, high = max(low, usual_low - usual_span), min(high, usual_high + usual_span)
    headroom = (high - low) * _HEADROOM or max(abs(high), 1)
    return (low - headroom if low < 0 else max(0.0, low - headroom)), high + headroom


def _fit_backdrop(sources: list[ImageSource], view: View) -> int:
    shares = []
    for source in _sample(sources, _TRANSPARENT_SAMPLE_SIZE):
        with suppress(UnreadableImageError), open_image(source) as image:
            raster = upright_region(image, image.read(), view.crop)[0]
            if (alpha := opacity(raster)) is not None:
                shares.append(hidden_shares(to_eight_bits(raster, black_and_white(raster, view)), alpha))
    return best_backdrop(shares)

"""The one plane of a TIFF file that is read, with all of its channels."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from extractors.frame import MOST_CHANNELS
from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.raster import MAX_SAMPLES, Samples, check_size

# tifffile's letters for channels and wavelengths, and for the samples of a pixel.
_CHANNEL_AXES, _SAMPLE_AXIS = "CE", "S"
_KEPT_AXES = "YX" + _CHANNEL_AXES + _SAMPLE_AXIS
_NOTES = {
    "Z": "a z-stack: only its first plane is used",
    "T": "a time series: only its first plane is used",
}
_PAGES_NOTE = "a stack of pages that are not marked as channels: only its first plane is used"


class Plane(NamedTuple):
    #: The tifffile page whose tags describe it.
    page: Any
    width: int
    height: int
    channels: int
    #: Whether the file's metadata names an axis of channels, as ImageJ's and OME's do.
    has_channel_axis: bool
    #: Gives shape (H, W, channels).
    read: Callable[[], Samples]
    note: str


def main_plane(tiff: Any) -> Plane:
    """The first plane of the first picture that is no preview."""
    pictures = _pictures(tiff)
    series = pictures[0] if pictures else tiff.pages.first
    page, axes, shape = series.keyframe, series.axes, series.shape
    # tifffile writes a plain (H, W, C) array as H pages of W x C, and notes the array's shape.
    if axes.endswith("QYX") and shape[-1] <= MOST_CHANNELS < min(shape[-3:-1]):
        axes = axes[:-3] + "YXC"
    kept = [(axis, length) for axis, length in zip(axes, shape, strict=True) if axis in _KEPT_AXES]
    lengths = dict(kept)
    height, width = lengths.get("Y", 1), lengths.get("X", 1)
    channels = math.prod(length for axis, length in kept if axis not in "YX")
    check_size(width, height, 1 if page.photometric == 3 else channels - any(page.extrasamples))
    index = tuple(slice(None) if axis in _KEPT_AXES else 0 for axis in axes)

    def read() -> Samples:
        order = sorted(range(len(kept)), key=lambda at: _KEPT_AXES.index(kept[at][0]))
        return _read(series, index).transpose(order).reshape(height, width, channels)

    others = [axis for axis, length in zip(axes, shape, strict=True) if axis not in _KEPT_AXES and length > 1]
    note = _NOTES.get(others[-1], _PAGES_NOTE) if others else _PAGES_NOTE * (len(pictures) > 1)
    has_channel_axis = any(lengths.get(axis, 1) > 1 for axis in _CHANNEL_AXES)
    return Plane(page, width, height, channels, has_channel_axis, read, note)


def _pictures(tiff: Any) -> list[Any]:
    # An OME set may be spread over many files. Each is then an image of its own, and no other is opened.
    if len(set(re.findall(r'FileName="([^"]*)"', tiff.ome_metadata or ""))) > 1:
        return [tiff.pages.first]
    return [one for one in tiff.series if not (one.keyframe.is_reduced or one.keyframe.is_mask)]


def _read(series: Any, index: tuple[Any, ...]) -> Samples:
    """``series.asarray()[index]``, from only the pages that hold it."""
    shape, page_size = series.shape, series.keyframe.size
    # The leading axes count pages, and the others lie within a page.
    split = next((at for at in range(len(shape)) if math.prod(shape[at:]) == page_size), 0)
    if split and len(series) == math.prod(shape[:split]):  # ImageJ may describe a whole stack by one page.
        numbers = np.arange(len(series)).reshape(shape[:split])[index[:split]]
        wanted = np.ravel(numbers).tolist()
        if any(series[number] is None for number in wanted):  # tifffile would fill it with zeros.
            raise UnreadableImageError("it lacks a plane that its metadata promises; export it again")
        pages = series.asarray(key=wanted, maxworkers=1)
        return pages.reshape(*np.shape(numbers), *shape[split:])[(..., *index[split:])]
    if math.prod(shape) > MAX_SAMPLES:
        raise UnreadableImageError("a stack too large to read in one piece; export the plane that matters")
    return series.asarray(maxworkers=1).reshape(shape)[index]

"""How a model looks at an image: which part, at what size, in which channels and over what range."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from extractors.frame import MOST_CHANNELS
from featcomb_app.errors import FeatcombError

SMALLEST_SIZE = 16
LARGEST_SIZE = 2048

Crop = tuple[int, int, int, int]


@dataclass(frozen=True)
class View:
    #: Images are scaled to about ``size * size`` pixels.
    size: int
    #: X, Y, width and height, in pixels of the upright source image.
    crop: Crop | None = None
    #: The values of a high-depth image that become black and white.
    intensity_range: tuple[float, float] | None = None
    #: How many channels a stack has. None for gray and colour pictures, which may be mixed.
    channels: int | None = None
    #: A range for each channel of a stack. An ``intensity_range`` overrides them.
    channel_ranges: tuple[tuple[float, float], ...] | None = None
    #: The gray level that shows through what is transparent.
    backdrop: int = 255

    def __post_init__(self) -> None:
        # Values are stored as plain numbers in tuples, so that a view can be hashed and saved.
        object.__setattr__(self, "size", _checked_whole(self.size, "size", SMALLEST_SIZE, LARGEST_SIZE))

        if (crop := self.crop) is not None:
            if not (_are_numbers(crop, 4, Integral) and min(crop[:2]) >= 0 and min(crop[2:]) >= 1):
                raise FeatcombError(
                    "The crop must be four whole numbers X,Y,W,H, with X and Y at least 0 "
                    f"and W and H at least 1, not {crop!r}."
                )
            object.__setattr__(self, "crop", tuple(map(int, crop)))

        if self.intensity_range is not None:
            object.__setattr__(self, "intensity_range", _checked_range(self.intensity_range))
        if self.channels is not None:
            object.__setattr__(self, "channels", _checked_whole(self.channels, "channels", 2, MOST_CHANNELS))
        if self.channel_ranges is not None:
            if len(self.channel_ranges) != self.channels:
                raise FeatcombError("There must be one range for each channel.")
            object.__setattr__(self, "channel_ranges", tuple(map(_checked_range, self.channel_ranges)))
        object.__setattr__(self, "backdrop", _checked_whole(self.backdrop, "backdrop", 0, 255))


def working_shape(height: int, width: int, size: int) -> tuple[int, int]:
    """The height and width to which an image is scaled: about ``size * size`` pixels, in its own aspect.

    Both sides are multiples of 4 and at least 16. A thin strip is stretched across, which keeps the area.

    >>> working_shape(3000, 4000, 256), working_shape(1, 4000, 256)
    ((220, 296), (16, 4096))
    """
    elongation = math.sqrt(max(height, width) / min(height, width))
    short_side = _side(size / elongation)
    long_side = _side(min(size * elongation, size * size / SMALLEST_SIZE))
    return (short_side, long_side) if height <= width else (long_side, short_side)


def _side(length: float) -> int:
    return max(SMALLEST_SIZE, 4 * round(length / 4))


def _checked_whole(value: int, name: str, least: int, most: int) -> int:
    if not (_are_numbers((value,), 1, Integral) and least <= value <= most):
        raise FeatcombError(f"The {name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(value)


def _checked_range(limits: Any) -> tuple[float, float]:
    if not (_are_numbers(limits, 2, Real) and 0 < float(limits[1]) - float(limits[0]) < math.inf):
        raise FeatcombError(
            f"The intensity range must be two finite numbers, the lower first, not {limits!r}."
        )
    return float(limits[0]), float(limits[1])


def _are_numbers(values: object, count: int, kind: type) -> bool:
    return (
        isinstance(values, tuple | list)
        and len(values) == count
        and all(isinstance(value, kind) and not isinstance(value, bool) for value in values)
    )

"""How a model looks at an image: which part, at what size and over what range of intensities."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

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

    def __post_init__(self) -> None:
        # Values are stored as plain numbers in tuples, so that a view can be hashed and saved.
        if not (_are_numbers((self.size,), 1, Integral) and SMALLEST_SIZE <= self.size <= LARGEST_SIZE):
            raise FeatcombError(
                f"The size must be a whole number from {SMALLEST_SIZE} to {LARGEST_SIZE}, not {self.size!r}."
            )
        object.__setattr__(self, "size", int(self.size))

        if (crop := self.crop) is not None:
            if not (_are_numbers(crop, 4, Integral) and min(crop[:2]) >= 0 and min(crop[2:]) >= 1):
                raise FeatcombError(
                    "The crop must be four whole numbers X,Y,W,H, with X and Y at least 0 "
                    f"and W and H at least 1, not {crop!r}."
                )
            object.__setattr__(self, "crop", tuple(map(int, crop)))

        if (limits := self.intensity_range) is not None:
            if not (_are_numbers(limits, 2, Real) and 0 < limits[1] - limits[0] < math.inf):
                raise FeatcombError(
                    f"The intensity range must be two finite numbers, the lower first, not {limits!r}."
                )
            object.__setattr__(self, "intensity_range", tuple(map(float, limits)))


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


def _are_numbers(values: object, count: int, kind: type) -> bool:
    return (
        isinstance(values, tuple | list)
        and len(values) == count
        and all(isinstance(value, kind) and not isinstance(value, bool) for value in values)
    )

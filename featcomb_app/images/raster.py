"""What every reader gives: an image's header at once, and its samples on request."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.frame import MOST_CHANNELS
from featcomb_app.errors import UnreadableImageError

#: (H, W) or (H, W, C), of any real type.
Samples = NDArray[Any]
#: The values that are black and white.
Range = tuple[float, float]

#: Just under the size at which Pillow refuses a file by default.
MAX_PIXELS = 175_000_000
MAX_SAMPLES = 4 * MAX_PIXELS
TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"

_BAND_PIXELS = 1 << 20


class Raster(NamedTuple):
    samples: Samples
    alpha: Samples | None = None
    #: The EXIF orientation that is still to be applied.
    orientation: int = 1
    declared_range: Range | None = None
    #: Whether the channels are separate measurements, and not red, green and blue.
    is_stack: bool = False
    #: True for each sample that holds the file's no-data value.
    missing: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, samples: Samples, *, has_alpha: bool | None = None, **fields: Any) -> "Raster":
        """Alpha comes last. Unless told, it is the second of two channels or the fourth of four."""
        if samples.ndim == 2:
            return cls(samples, **fields)
        alpha = None
        if samples.shape[2] in (2, 4) if has_alpha is None else has_alpha:
            samples, alpha = samples[..., :-1], samples[..., -1]
        raster = cls(samples, alpha, **fields)
        if samples.shape[2] == 1:
            return raster._replace(samples=samples[..., 0], is_stack=False)
        return raster._replace(is_stack=raster.is_stack or samples.shape[2] != 3)

    @property
    def channels(self) -> int:
        return 1 if self.samples.ndim == 2 else self.samples.shape[2]

    @property
    def is_high_depth(self) -> bool:
        return self.samples.dtype not in (np.uint8, np.bool_) or self.declared_range is not None

    def part(self, pick: Callable[[Samples], Samples]) -> "Raster":
        """The same slice or turn of all its arrays."""
        alpha, missing = (None if array is None else pick(array) for array in (self.alpha, self.missing))
        return self._replace(samples=pick(self.samples), alpha=alpha, missing=missing)

    def values(self, index: Any, dtype: Any = np.float64) -> Samples:
        """A copy of some of the samples as floats, with NaN for no data."""
        values = self.samples[index].astype(dtype, order="C")
        if self.missing is not None:
            values[self.missing[index]] = np.nan
        return values


class OpenImage(NamedTuple):
    """The width and height may be those before an EXIF rotation."""

    width: int
    height: int
    read: Callable[[], Raster]
    #: Whether the header alone shows it to be gray or RGB in 8 bits and, if so, whether it has alpha too.
    is_plain: bool = False
    has_alpha: bool = False
    #: Has it read at a fraction of its size, no smaller than the given divisor makes it. Returns the divisor.
    reduce: Callable[[int], int] | None = None
    #: For a file of several planes, which of them is read.
    plane_note: str = ""


def bands(height: int, width: int) -> Iterator[slice]:
    """Runs of rows, small enough that working on one at a time needs little memory."""
    step = max(1, _BAND_PIXELS // width)
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def check_size(width: int, height: int, channels: int = 1) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableImageError(TOO_LARGE)
    if width * height * channels == 0:
        raise UnreadableImageError("the image has no pixels")
    if channels > MOST_CHANNELS:
        raise UnreadableImageError(
            f"it has {channels} channels, over the limit of {MOST_CHANNELS}; export those that matter"
        )
    if width * height * channels > MAX_SAMPLES:
        raise UnreadableImageError(
            f"its channels together pass the limit of {MAX_SAMPLES // 10**6} million values; scale it down"
        )


def range_of_bits(bits: int, *, is_signed: bool = False) -> Range | None:
    """Whole bytes declare nothing: a 12-bit camera's frames are stored in 16 bits too."""
    if bits % 8 == 0:
        return None
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if is_signed else (0, 2**bits - 1)


def unsupported(kind: str) -> UnreadableImageError:
    return UnreadableImageError(f"{kind}, which can't be read; export it as PNG or plain TIFF")

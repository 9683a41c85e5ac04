"""One image, and the work on it that features share."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import cv2
import numpy as np

from extractors.arrays import Floats, Pixels

#: The arrays of one vocabulary, by name.
Vocabulary = Mapping[str, Floats]
Result = TypeVar("Result")

MOST_CHANNELS = 16
#: From RGB to brightness, red against green, and yellow against blue.
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32)


class Frame:
    """Pixels of shape (height, width) or (height, width, channels), each side a multiple of 4 from 16 up."""

    def __init__(self, pixels: Pixels, vocabularies: Mapping[str, Vocabulary] | None = None) -> None:
        self.pixels = pixels
        self.vocabularies = vocabularies or {}
        #: By feature name, from the pretrained networks, which take whole batches at once.
        self.embeddings: dict[str, Floats] = {}
        #: The region-of-interest crop at a heatmap's peak, and the peak's strength from 0 to 1.
        self.crop: tuple[Frame, float] | None = None
        self._done: dict[Hashable, Any] = {}

    def shared(self, step: Callable[..., Result], *arguments: Hashable) -> Result:
        """``step(self, *arguments)``, computed at most once."""
        key = (step, arguments)
        if key not in self._done:
            self._done[key] = step(self, *arguments)
        return self._done[key]


def channel(frame: Frame, number: int) -> Frame:
    """One channel, counted from 1, as a gray frame. A channel that the image lacks is black."""
    if frame.pixels.ndim == 2:
        return frame
    if number > frame.pixels.shape[2]:
        return Frame(np.zeros(frame.pixels.shape[:2], np.uint8), frame.vocabularies)
    return Frame(np.ascontiguousarray(frame.pixels[..., number - 1]), frame.vocabularies)


def displayable(pixels: Pixels) -> Pixels:
    """Gray or RGB. Two channels become magenta and green; more are averaged in three runs, in their order."""
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return pixels
    if pixels.shape[2] == 2:
        return np.ascontiguousarray(pixels[..., [0, 1, 0]])
    return np.dstack([_mean_of_channels(run) for run in np.array_split(pixels, 3, axis=2)])


def gray_bytes(frame: Frame) -> Any:
    pixels = frame.pixels
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.shape[2] == 3 else _mean_of_channels(pixels)


def rgb_bytes(frame: Frame) -> Any:
    pixels = frame.pixels
    return displayable(pixels) if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def _mean_of_channels(pixels: Pixels) -> Pixels:
    count, total = pixels.shape[2], np.zeros(pixels.shape[:2], np.uint16)
    for number in range(count):  # Several times quicker than a sum along the short last axis.
        total += pixels[..., number]
    return ((total + count // 2) // count).astype(np.uint8)


def shrunk(image: Any, factor: float, *, least: int = 16) -> Any:
    """The image made ``factor`` times smaller by averaging, with even sides of at least ``least``."""
    height, width = (max(least, 2 * round(side / factor / 2)) for side in image.shape[:2])
    if factor < 2:  # Bilinear sampling sees every pixel at these ratios, and is far quicker.
        return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def gray(frame: Frame, level: int) -> Floats:
    """Brightness from 0 to 1. Each level halves the area."""
    if level == 0:
        return np.multiply(frame.shared(gray_bytes), np.float32(1 / 255), dtype=np.float32)
    if level == 1:
        return shrunk(frame.shared(gray, 0), 2**0.5)
    return shrunk(frame.shared(gray, level - 2), 2)


def opponent_colours(frame: Frame, level: int) -> Floats:
    """At an even level of ``gray``."""
    if level > 0:
        return shrunk(frame.shared(opponent_colours, level - 2), 2)
    colours: Any = cv2.transform(frame.shared(rgb_bytes).astype(np.float32), OPPONENTS / 255)
    return colours

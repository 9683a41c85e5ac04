"""One image, and the work on it that features share."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import cv2
import numpy as np

from extractors.arrays import Floats, Pixels

#: The arrays of one vocabulary, by name.
Vocabulary = Mapping[str, Floats]
Result = TypeVar("Result")


class Frame:
    """Pixels of shape (height, width) or (height, width, 3), each side a multiple of 4 and at least 16."""

    def __init__(self, pixels: Pixels, vocabularies: Mapping[str, Vocabulary] | None = None) -> None:
        self.pixels = pixels
        self.vocabularies = vocabularies or {}
        #: By feature name, from the pretrained networks, which take whole batches at once.
        self.embeddings: dict[str, Floats] = {}
        self._done: dict[Hashable, Any] = {}

    def shared(self, step: Callable[..., Result], *arguments: Hashable) -> Result:
        """``step(self, *arguments)``, computed at most once."""
        key = (step, arguments)
        if key not in self._done:
            self._done[key] = step(self, *arguments)
        return self._done[key]


def gray_bytes(frame: Frame) -> Any:
    return frame.pixels if frame.pixels.ndim == 2 else cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY)


def rgb_bytes(frame: Frame) -> Any:
    return frame.pixels if frame.pixels.ndim == 3 else cv2.cvtColor(frame.pixels, cv2.COLOR_GRAY2RGB)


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
    """Brightness, red against green and yellow against blue, at an even level of ``gray``."""
    if level > 0:
        return shrunk(frame.shared(opponent_colours, level - 2), 2)
    mixture = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32) / 255
    colours: Any = cv2.transform(frame.shared(rgb_bytes).astype(np.float32), mixture)
    return colours

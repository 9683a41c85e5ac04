"""A region of interest: a square that is cut from an image at a finer resolution than the model's own."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from extractors.arrays import Pixels
from featcomb_app.images.decode import decode
from featcomb_app.images.view import View

#: Crops are scaled to this side.
CROP_SIDE = 96


class RoiCrop(NamedTuple):
    pixels: Pixels
    strength: float


@dataclass(frozen=True)
class RegionOfInterest:
    #: The height and width to which the image is scaled, and the square's side in those pixels.
    shape: tuple[int, int]
    side: int
    #: Its middle, in shares of the image's sides, before any mirroring.
    down: float
    across: float
    #: That of the heatmap's peak there, from 0 to 1.
    strength: float

    def cut(self, pixels: Pixels) -> Pixels:
        height, width = self.shape
        return pixels[np.ix_(self._span(self.down, height), self._span(self.across, width))]

    def crop(self, square: Pixels, view: View) -> RoiCrop:
        return RoiCrop(decode(square, View(CROP_SIDE, channels=view.channels)), self.strength)

    def _span(self, middle: float, length: int) -> list[int]:
        start = round(middle * length) - self.side // 2
        return [
            cv2.borderInterpolate(at, length, cv2.BORDER_REFLECT) for at in range(start, start + self.side)
        ]

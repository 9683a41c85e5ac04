"""A finder as a model uses it: on one scale of strength, and with a window at its peak."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels
from extractors.close_look import needs_finder
from featcomb_app.features.finder import Finder
from featcomb_app.images.decode import decode
from featcomb_app.images.view import View

#: Windows are scaled to this side.
WINDOW_SIDE = 96


class Spot(NamedTuple):
    """Where a map peaks, in shares of the image's sides, and its evidence there."""

    evidence: float
    down: float
    across: float


class CloseLook(NamedTuple):
    window: Pixels
    strength: float


@dataclass(frozen=True)
class MapScale:
    #: The evidence from which a place stands out, and the usual distance of a plain image's peak below it.
    level: float
    spread: float
    #: Whether every answer has its regions, also where no selected feature needs the map.
    always: bool

    def standard(self, evidence: NDArray) -> NDArray[np.float64]:
        """Zero at the level, and growing as a logarithm far from it."""
        return np.arcsinh((evidence.astype(np.float64) - self.level) / self.spread)

    def strength(self, evidence: NDArray | float) -> NDArray:
        """From 0 to 1, with a half at the level.

        It saturates slowly, so that strong places keep their order.
        """
        standard = (np.asarray(evidence) - self.level) / self.spread
        return 0.5 + 0.5 * standard / (1 + np.abs(standard))


@dataclass(frozen=True)
class Inspector:
    finder: Finder
    scale: MapScale

    def is_always_used(self, selected: list[str]) -> bool:
        return self.scale.always or any(map(needs_finder, selected))

    def cut(self, pixels: Pixels, spot: Spot) -> Pixels:
        """The window round the spot, from an image at the finder's resolution."""
        side, (height, width) = self.finder.settings.window, pixels.shape[:2]
        top, left = (
            round(share * length) - side // 2 for share, length in ((spot.down, height), (spot.across, width))
        )
        rows, columns = (
            [cv2.borderInterpolate(at, length, cv2.BORDER_REFLECT) for at in range(start, start + side)]
            for start, length in ((top, height), (left, width))
        )
        return pixels[np.ix_(rows, columns)]

    def close_look(self, window: Pixels, spot: Spot, view: View) -> CloseLook:
        scaled = decode(window, View(WINDOW_SIDE, channels=view.channels))
        return CloseLook(scaled, float(self.scale.strength(spot.evidence)))

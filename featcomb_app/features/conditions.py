"""How an image was taken: its light, focus, noise and size. They tell a blank frame, and why one is odd."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from extractors.arrays import Floats, Indices, Pixels
from extractors.frame import displayable

#: For each measure: the words for too little and for too much, and the least spread that it is given.
MEASURES = (
    ("darker", "brighter", 0.1),
    ("of lower contrast", "of higher contrast", 0.2),
    ("softer", "sharper", 0.1),
    ("smoother", "noisier", 0.2),
    ("of another size", "of another size", 0.03),
)
#: A frame is blank if it has less than this share of the light, the shade or the contrast that is usual
#: even for the darkest, the brightest and the plainest training images.
BLANK_SHARE = 0.3
#: A measure is named as the cause from this many of the training images' standard deviations.
NOTABLE = 1.0


def _levels(pixels: Pixels) -> Floats:
    """The light, the shade and the contrast of a small copy, in which a sensor's noise has averaged out."""
    small = cv2.resize(displayable(pixels), (32, 32), interpolation=cv2.INTER_AREA)
    return np.array([small.mean(), 255 - small.mean(), small.std(axis=(0, 1)).mean()], np.float32)


def measure(pixels: Pixels, source_side: float) -> Floats:
    """The three levels, then the logarithm of each of ``MEASURES``."""
    levels, gray = _levels(pixels), np.atleast_3d(pixels)[..., pixels.ndim - 2].astype(np.float32)
    smooth = cv2.blur(gray, (3, 3))
    fine, coarse = np.abs(gray - smooth)[::3, ::3], np.abs(smooth - cv2.blur(smooth, (7, 7)))[::3, ::3]
    # Edges lose their detail to blur, and flat places show the noise.
    sharpness = (fine.mean() + 0.01) / (coarse.mean() + 0.01)
    noise = np.sort(fine, axis=None)[: fine.size // 2].mean()
    logarithms = np.log([levels[0] + 1, levels[2] + 1, sharpness, noise + 0.1, source_side])
    return np.append(levels, logarithms).astype(np.float32)


@dataclass(frozen=True)
class Conditions:
    """Those of the training images."""

    least_levels: tuple[float, float, float]
    centres: tuple[float, float, float, float, float]
    spreads: tuple[float, float, float, float, float]

    @classmethod
    def fit(cls, measures: Floats, strata: Indices) -> "Conditions":
        """A stray blank frame does not make blank ones usual, but a class of them does."""
        levels, others = measures[:, :3], measures[:, 3:]
        typical = [np.median(levels[strata == stratum], axis=0) for stratum in np.unique(strata)]
        least = np.min([np.quantile(levels, 0.05, axis=0, method="higher"), *typical], axis=0)
        return cls(*(tuple(row.tolist()) for row in (least, others.mean(axis=0), others.std(axis=0))))

    def blankness(self, pixels: Pixels) -> str:
        """What makes a frame blank; empty if it is not."""
        lacking = _levels(pixels) < BLANK_SHARE * np.array(self.least_levels)
        causes = ("a black frame", "a blown-out frame", "a blank frame")
        return causes[lacking.argmax()] if lacking.any() else ""

    def likeliest_cause(self, pixels: Pixels, source_side: float) -> str:
        """How an unfamiliar image differs most; empty if it was taken as the training images were."""
        spreads = np.maximum(np.abs(self.spreads), [least for *_, least in MEASURES])
        departures = (measure(pixels, source_side)[3:] - self.centres) / spreads
        # Less light also lowers contrast and noise, blur lowers noise, and noise looks sharp.
        light, contrast, sharpness, noise, _ = departures
        departures[1] *= contrast * light <= 0 or math.fabs(light) < NOTABLE
        departures[2] *= sharpness < 0 or noise < NOTABLE
        departures[3] *= noise > 0
        worst = int(np.abs(departures).argmax())
        too_little, too_much, _ = MEASURES[worst]
        return (too_much if departures[worst] > 0 else too_little) if abs(departures[worst]) > NOTABLE else ""

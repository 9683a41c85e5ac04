"""Data augmentation: the changes that a drifting camera makes to an image, and a few others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels
from featcomb_app.features.synthetic_outliers import synthetic_outlier

Random = np.random.Generator


def _blur(image: Pixels, random: Random) -> NDArray:
    return cv2.GaussianBlur(image, (0, 0), random.uniform(0.6, 1.4))


def _noise(image: Pixels, random: Random) -> NDArray:
    """A sensor's noise, in each channel or in all alike."""
    shape = image.shape if random.random() < 0.7 else (*image.shape[:2], 1)[: image.ndim]
    return image + random.standard_normal(shape, np.float32) * np.float32(random.uniform(4, 11))


def _recompression(image: Pixels, random: Random) -> NDArray:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(25, 60))]

    def again(plane: NDArray) -> NDArray:
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", plane, quality)[1], cv2.IMREAD_UNCHANGED))

    if image.shape[2:] == (3,):
        return again(image[..., ::-1])[..., ::-1]
    return np.dstack([again(plane) for plane in cv2.split(image)]).reshape(image.shape)


def _resampling(image: Pixels, random: Random) -> NDArray:
    (height, width), factor = image.shape[:2], random.uniform(0.45, 0.8)
    shape = max(1, round(width * factor)), max(1, round(height * factor))
    smaller = cv2.resize(image.astype(np.float32), shape, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(smaller, (width, height), interpolation=cv2.INTER_LINEAR)


def _exposure(image: Pixels, random: Random) -> NDArray:
    gain = random.uniform(0.6, 0.85) if random.random() < 0.6 else random.uniform(1.1, 1.3)
    return image * np.float32(gain)


def _colour_cast(image: Pixels, random: Random) -> NDArray:
    if image.ndim == 2:
        return image
    tint = random.standard_normal(image.shape[2:])
    tint -= tint.mean()
    return image * (1 + random.uniform(0.05, 0.12) * tint / np.abs(tint).max()).astype(np.float32)


def _reframing(image: Pixels, random: Random) -> NDArray:
    """The camera a little closer, turned and off centre."""
    (height, width), zoom = image.shape[:2], random.uniform(1.08, 1.3)
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-12, 12), zoom)
    motion[:, 2] += random.uniform(-0.35, 0.35, 2) * (zoom - 1) * np.array([width, height])
    planes = [
        cv2.warpAffine(plane, motion, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        for plane in cv2.split(image)
    ]
    return np.dstack(planes).reshape(image.shape)


def _mirroring(image: Pixels, random: Random) -> NDArray:
    return image[:, ::-1]


def _outlier(image: Pixels, random: Random) -> NDArray:
    if image.ndim == 2 or image.shape[2] <= 4:
        return synthetic_outlier(image, random)
    seed = random.integers(2**32)  # OpenCV turns only four channels at a time.
    return np.dstack(
        [synthetic_outlier(np.asarray(plane), np.random.default_rng(seed)) for plane in cv2.split(image)]
    )


#: An augmented copy has one change of detail, and at most one of light.
DETAIL = {"blur": _blur, "noise": _noise, "recompression": _recompression, "resampling": _resampling}
LIGHT = {"exposure": _exposure, "colour cast": _colour_cast}
#: These teach that another view of a thing is the same thing.
FRAMING = {"reframing": _reframing, "mirroring": _mirroring}
OUTLIER = "synthetic outlier"
_CHANGES: dict[str, Callable[[Pixels, Random], NDArray]] = FRAMING | LIGHT | DETAIL | {OUTLIER: _outlier}


@dataclass(frozen=True)
class Augmentation:
    """Kinds of change, in the order that they are made. The seed fixes their strengths."""

    kinds: tuple[str, ...] = ()
    seed: int = 0

    @property
    def is_realistic(self) -> bool:
        return bool(self.kinds) and OUTLIER not in self.kinds

    def apply(self, pixels: Pixels) -> Pixels:
        random = np.random.default_rng(self.seed)
        for kind in self.kinds:
            changed = _CHANGES[kind](pixels, random)
            pixels = np.ascontiguousarray(
                np.rint(changed).clip(0, 255) if changed.dtype.kind == "f" else changed, np.uint8
            )
        return pixels


def random_augmentations(
    count: int, random: Random, *, is_colour: bool, framings: Sequence[tuple[str, ...]] = ((),)
) -> list[Augmentation]:
    """For one image: each kind has its turn before any comes again."""
    lights = [(kind,) for kind in LIGHT if is_colour or kind == "exposure"] + [()]
    choices = framings, lights, [(kind,) for kind in DETAIL]
    turns = [cycle([kinds[at] for at in random.permutation(len(kinds))]) for kinds in choices]
    return [Augmentation(sum(map(next, turns), ()), int(random.integers(2**32))) for _ in range(count)]

"""Synthetic outliers: images that are spoilt until they are out of distribution."""

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels

ZOOMS = (2, 6)
MOST_GRAIN = 4


def synthetic_outlier(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """An image of the same shape: a plain close-up, a turned copy, or a texture with no structure."""
    spoil = (_close_up, _turned, _scrambled)[random.integers(3)]
    return np.ascontiguousarray(np.rint(spoil(pixels.astype(np.float32), random)).clip(0, 255), np.uint8)


def _close_up(image: NDArray, random: np.random.Generator) -> NDArray:
    (height, width), zoom = image.shape[:2], random.uniform(*ZOOMS)
    rows, columns = int(height / zoom), int(width / zoom)
    top, left = random.integers(height - rows), random.integers(width - columns)
    part = image[top : top + rows, left : left + columns]
    grain = random.normal(0, random.uniform(0, MOST_GRAIN), (height, width, 1)[: image.ndim])
    return cv2.resize(part, (width, height), interpolation=cv2.INTER_CUBIC) + grain


def _turned(image: NDArray, random: np.random.Generator) -> NDArray:
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(30, 330), random.uniform(0.6, 2))
    turned: NDArray = cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
    return 255 - turned if random.random() < 0.5 else turned


def _scrambled(image: NDArray, random: np.random.Generator) -> NDArray:
    """The image's own spectrum under random phases, at a lower contrast."""
    shape, mean = image.shape[:2], image.mean(axis=(0, 1))
    phases = np.exp(1j * np.angle(np.fft.rfft2(random.normal(size=shape))))
    spectrum = np.fft.rfft2(np.atleast_3d(image - mean), axes=(0, 1)) * phases[..., None]
    return mean + random.uniform(0.2, 1) * np.fft.irfft2(spectrum, shape, axes=(0, 1)).reshape(image.shape)

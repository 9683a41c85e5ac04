"""Synthetic parts and surfaces, with defects whose places are known."""

import cv2
import numpy as np

from featcomb_app.inspection.cells import resized
from featcomb_app.inspection.training_images import InspectionImages


def _photographed(values, random):
    return (
        (values * random.uniform(0.9, 1.1) + random.normal(0, 2, values.shape)).clip(0, 255).astype(np.uint8)
    )


def surface(seed, shape=(96, 128)):
    random = np.random.default_rng(seed)
    return _photographed(
        130 + 50 * cv2.GaussianBlur(random.standard_normal(shape, np.float32), (0, 0), 1.5), random
    )


def key(seed, *, loose=False, hole=True):
    """A key on a plain ground: held in place, or lying anyhow."""
    random, image = np.random.default_rng(seed), np.full((128, 128), 210, np.uint8)
    cv2.circle(image, (40, 64), 18, 70, -1, cv2.LINE_AA)
    cv2.rectangle(image, (50, 58), (104, 70), 70, -1)
    cv2.rectangle(image, (88, 70), (96, 80), 70, -1)
    if hole:
        cv2.circle(image, (38, 64), 8, 210, -1, cv2.LINE_AA)
    motion = cv2.getRotationMatrix2D((64, 64), random.uniform(0, 360) * loose, 1)
    motion[:, 2] += random.uniform(-1, 1, 2) * (8 if loose else 1)
    return _photographed(cv2.warpAffine(image, motion, (128, 128), borderValue=210), random)


def spotted(pixels, seed, radius=5):
    """The pixels with a dark spot somewhere, and its mask."""
    down, across = np.random.default_rng([seed, 1]).integers(10, np.array(pixels.shape[:2]) - 10).tolist()
    mask = cv2.circle(np.zeros(pixels.shape[:2], np.uint8), (across, down), radius, 1, -1) > 0
    defective = pixels.copy()
    defective[mask] //= 2
    return defective, mask


def training_images(good, bad=(), masks=None, **options):
    images = [*good, *bad]

    def load(row, shape_for):
        return resized(images[row], shape_for(*images[row].shape[:2]))

    def load_mask(row, shape):
        mask = masks and masks[row - len(good)]
        return None if mask is None else resized(mask.astype(np.float32), shape) > 0.3

    rows = np.arange(len(images))
    return InspectionImages(load, rows >= len(good), options.pop("groups", rows), load_mask, **options)


def locate(ensemble, pixels, *patches):
    return ensemble.locate(resized(pixels, ensemble.shape_for(*pixels.shape[:2])), *patches)


def miss(peak, mask):
    """How many pixels from the mask a peak is."""
    return np.hypot(*(np.argwhere(mask) + 0.5 - np.multiply((peak.down, peak.across), mask.shape)).T).min()

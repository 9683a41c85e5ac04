"""Generated scenes, and other shots of them."""

import cv2
import numpy as np

from featcomb_app.duplicates.fingerprints import fingerprint
from tests.pictures import photo_like


def scene(seed, height=120, width=160):
    """Colour noise with structure from the finest scale to the size of the frame."""
    lighting = np.random.default_rng(seed).normal(0, 30, (5, 6, 1)).repeat(3, axis=2)
    lighting = cv2.resize(lighting, (width, height), interpolation=cv2.INTER_CUBIC)
    return as_pixels(0.7 * photo_like(height, width, seed) + lighting + 30)


def as_pixels(values):
    return np.ascontiguousarray(values.clip(0, 255), np.uint8)


def moved(pixels, degrees=0, zoom=1, across=0, down=0, fill=0):
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    matrix[:, 2] += across * width, down * height
    return cv2.warpAffine(pixels, matrix, (width, height), borderValue=(fill,) * 3)


def noisy(pixels, seed, sigma=5):
    return as_pixels(pixels + np.random.default_rng(seed).normal(0, sigma, pixels.shape))


def recompressed(pixels, quality=60):
    small = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    file = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.resize(
        cv2.imdecode(file, cv2.IMREAD_UNCHANGED), pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC
    )


def fingerprints(images):
    return np.array([fingerprint(np.ascontiguousarray(image)) for image in images])

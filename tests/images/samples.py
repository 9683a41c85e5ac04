"""Known pixels, and ways to save and compare them."""

import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from featcomb_app.images.decode import decode
from featcomb_app.images.view import View

VIEW = View(32)
COLOUR = np.random.default_rng(0).integers(0, 256, (45, 70, 3), dtype=np.uint8)
GRAY = COLOUR[..., 0].copy()
both = pytest.mark.parametrize("pixels", [GRAY, COLOUR], ids=["gray", "colour"])


def smooth(height, width):
    return cv2.resize(COLOUR[:6, :8], (width, height), interpolation=cv2.INTER_LINEAR)


def difference(first, second, view=VIEW):
    first, second = decode(first, view), decode(second, view)
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).max()


def encoded(pixels, format_name, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format_name, **options)
    return file.getvalue()


def write_with_opencv(path, samples):
    path.write_bytes(cv2.imencode(path.suffix, samples if samples.ndim == 2 else samples[..., ::-1])[1])
    return path


def turned(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


def upright(pixels, orientation):
    with Image.open(io.BytesIO(encoded(pixels, "PNG", exif=turned(orientation)))) as image:
        return np.asarray(ImageOps.exif_transpose(image))


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()

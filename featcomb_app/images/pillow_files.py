"""Everyday files, which Pillow reads, and the images that a caller has opened with it."""

import struct
import threading
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.raster import OpenImage, Raster, Samples, bands

_HIGH_DEPTH_MODES = frozenset({"I", "F", "I;16", "I;16L", "I;16B", "I;16N"})

# A caller's image may be given twice, and Pillow loads lazily from one file position.
_loading_callers_image = threading.Lock()


def open_file(file: BinaryIO, format_name: str) -> OpenImage:
    return opened(Image.open(file, formats=(format_name,)))


def opened(image: Image.Image) -> OpenImage:
    is_plain = image.mode not in _HIGH_DEPTH_MODES
    return OpenImage(*image.size, lambda: raster_of(image), is_plain, image.has_transparency_data)


def open_callers_image(image: Image.Image) -> OpenImage:
    def read() -> Raster:
        with _loading_callers_image:
            image.load()
            orientation_of(image)
        return raster_of(image)

    return opened(image)._replace(read=read)


def open_heif(file: BinaryIO) -> OpenImage:
    try:
        import pillow_heif
    except ImportError:
        raise UnreadableImageError("HEIC needs the heic extra: pip install pillow-heif") from None
    heif = pillow_heif.open_heif(file)
    width, height = heif.size
    return OpenImage(width, height, lambda: raster_of(heif.to_pillow()), True, heif.has_alpha)


def raster_of(image: Image.Image) -> Raster:
    # Loading comes first: Pillow turns a TIFF upright itself, and a PNG's EXIF may follow its pixels.
    image.load()
    return Raster.of(_samples(image), orientation=orientation_of(image))


def orientation_of(holder: Image.Image | bytes) -> int:
    """The orientation that an image, or a block of EXIF data, states."""
    try:
        if isinstance(holder, bytes):
            (exif := Image.Exif()).load(holder)
        else:
            exif = holder.getexif()
        return int(exif.get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):  # Bad metadata doesn't spoil the pixels.
        return 1


def _samples(image: Image.Image) -> Samples:
    first, *others = bands(image.height, image.width)
    if not others:
        return _converted(image)
    # Converting a large image whole would make three copies of it.
    band = _converted(image.crop((0, 0, image.width, first.stop)))
    samples = np.empty((image.height, *band.shape[1:]), band.dtype)
    samples[first] = band
    for rows in others:
        samples[rows] = _converted(image.crop((0, rows.start, image.width, rows.stop)))
    return samples


def _converted(image: Image.Image) -> Samples:
    if image.mode in _HIGH_DEPTH_MODES:
        return np.asarray(image)
    if image.has_transparency_data:
        mode = "LA" if image.mode in ("LA", "La") else "RGBA"
    else:
        mode = "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))

"""TIFF files: which picture in the file is the image, which samples are channels, and what they mean."""

import math
import re
from contextlib import ExitStack
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images import pillow_files
from featcomb_app.images.raster import OpenImage, Range, Raster, Samples, range_of_bits, unsupported
from featcomb_app.images.tiff_planes import Plane, main_plane

# The values of tags, as TIFF 6.0 numbers them.
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _CMYK, _YCBCR, _LAB = 0, 1, 2, 3, 5, 6, 8
_COLOURS = {_WHITE_IS_ZERO: 1, _BLACK_IS_ZERO: 1, _RGB: 3, _PALETTE: 1, _CMYK: 4, _YCBCR: 3, _LAB: 3}
_PREMULTIPLIED_ALPHA, _ALPHA = 1, 2
_OLD_JPEG, _JPEG = 6, 7
_CLASSIC_COMPRESSIONS = (1, 2, 3, 4, 5, _OLD_JPEG, _JPEG, 8, 32773, 32946)


def open_tiff(file: BinaryIO, stack: ExitStack, channels: int | None) -> OpenImage:
    """Unless four ``channels`` are expected, a blank fourth sample beside RGB is padding."""
    import tifffile

    # Those two kinds of series would be gathered from the neighbouring files.
    tiff = stack.enter_context(tifffile.TiffFile(file, is_mmstack=False, is_ndtiff=False))
    if not tiff.pages:
        raise UnreadableImageError("truncated or damaged TIFF file")
    plane = main_plane(tiff)
    page = plane.page
    if page.photometric not in _COLOURS:
        raise unsupported("a TIFF in an unusual colour space")
    if page.dtype is None or page.dtype.kind not in "buif":
        raise unsupported("a TIFF whose samples are not plain real numbers")

    colours = _COLOURS[page.photometric]
    extras = () if plane.has_channel_axis else page.extrasamples
    kinds = enumerate(extras, plane.channels - len(extras))
    alphas = [at for at, kind in kinds if kind in (_PREMULTIPLIED_ALPHA, _ALPHA)]
    is_stack = plane.has_channel_axis or plane.channels - len(alphas) > colours
    if not is_stack and _suits_pillow(page):
        image = Image.open(file, formats=("TIFF",))
        image.seek(page.index)
        return pillow_files.opened(image)._replace(plane_note=plane.note)
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise unsupported(f"a TIFF with compression {getattr(page.compression, 'name', page.compression)}")
    if page.photometric == _LAB or (page.photometric == _YCBCR and page.compression != _JPEG):
        raise unsupported("a high-depth or unusually compressed TIFF in Lab or YCbCr")

    def read() -> Raster:
        raster = _raster(plane, alphas, is_stack, tiff.ome_metadata or "")
        if page.photometric == _RGB and raster.channels == 4 != channels and not plane.has_channel_axis:
            fourth = raster.samples[..., 3]
            if fourth.min() == fourth.max() and fourth.max() in (0, 1, 2**page.bitspersample - 1):
                colours = raster._replace(alpha=None).part(lambda samples: samples[..., :3])
                return colours._replace(alpha=raster.alpha, is_stack=False)
        return raster

    is_plain = page.bitspersample == 8 and page.dtype == np.uint8 and not is_stack
    return OpenImage(plane.width, plane.height, read, is_plain, bool(alphas), plane_note=plane.note)


def _suits_pillow(page: Any) -> bool:
    """Pillow knows the colour spaces and fax codings of scanners and printers, in up to 8 bits."""
    is_simple = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB) and page.bitspersample > 1
    return (
        (not is_simple or page.compression == _OLD_JPEG)
        and page.bitspersample in (1, 2, 4, 8)
        and page.compression in _CLASSIC_COMPRESSIONS
        and not page.is_subifd
        and "GDAL_NODATA" not in page.tags
    )


def _raster(plane: Plane, alphas: list[int], is_stack: bool, ome_metadata: str) -> Raster:
    page, samples, alpha = plane.page, plane.read(), None
    declared = _declared_range(page, ome_metadata)
    white = 1 if samples.dtype.kind in "fb" else 2**page.bitspersample - 1
    if alphas:
        alpha, samples = samples[..., alphas[0]], np.delete(samples, alphas, axis=2)
    missing = _missing(samples, page.tags.valueof("GDAL_NODATA"), is_stack)
    if alpha is not None and _PREMULTIPLIED_ALPHA in page.extrasamples:
        opacity = np.where(alpha > 0, alpha / np.float32(white), 1)[..., np.newaxis]
        samples = _like(samples, samples / opacity)

    if page.photometric == _WHITE_IS_ZERO:
        is_unsigned = samples.dtype.kind == "u"
        top = int(declared[1]) if declared and is_unsigned else white
        samples = (
            ~samples
            if samples.dtype.kind in "ib"
            else top - (samples.clip(0, top) if is_unsigned else samples)
        )
    elif page.photometric == _PALETTE and not is_stack:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        samples, declared = colours.astype(np.uint8)[samples[..., 0].astype(np.intp)], None
    elif page.photometric == _CMYK and not is_stack:
        samples = _like(samples, (white - samples[..., :3]) * (1 - samples[..., 3:] / white))

    orientation = int(page.tags.valueof("Orientation", 1))
    raster = Raster.of(
        samples, has_alpha=False, orientation=orientation, declared_range=declared, is_stack=is_stack
    )
    if missing is not None:
        missing = np.broadcast_to(missing, samples.shape).reshape(raster.samples.shape)
    return raster._replace(alpha=alpha, missing=missing)


def _like(samples: Samples, values: Samples) -> Samples:
    if samples.dtype.kind in "ui":
        values = np.rint(values).clip(np.iinfo(samples.dtype).min, np.iinfo(samples.dtype).max)
    return values.astype(samples.dtype)


def _declared_range(page: Any, ome_metadata: str) -> Range | None:
    if page.dtype.kind not in "ui" or not isinstance(bits := page.bitspersample, int):
        return None
    if bits == 16:
        # Many programs put the frame's own maximum in this tag, so only a whole number of bits counts.
        tagged = math.log2(1 + int(np.max(page.tags.valueof("MaxSampleValue", 0))))
        significant = re.search(r'SignificantBits="(\d+)"', ome_metadata)
        stated = int(significant[1]) if significant else tagged
        bits = int(stated) if stated in range(9, 16) else bits
    return range_of_bits(bits, is_signed=page.dtype.kind == "i")


def _missing(samples: Samples, stated: str | None, is_stack: bool) -> Samples | None:
    """Where the samples hold GDAL's no-data value."""
    try:
        marker = float(str(stated).replace(",", "."))
    except ValueError:
        return None
    if abs(marker) > 1e30:  # The end of the type's range, which is seldom written with all its digits.
        return np.abs(samples) > np.float64(1e30)
    missing = samples == marker
    # In a photo, one colour at 0 or 255 is only saturated.
    return missing.all(axis=2, keepdims=True) if samples.dtype == np.uint8 and not is_stack else missing

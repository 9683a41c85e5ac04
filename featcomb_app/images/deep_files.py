"""Files of more than 8 bits a sample that Pillow would cut to 8 bits, rescale or refuse."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import cv2
import numpy as np

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.depth import Samples

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK = 0, 1, 2, 5
_UNSPECIFIED_EXTRA_SAMPLE = 0

# Its complaints name no file, and would be printed beside ours, which do.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_with_opencv(file: BinaryIO) -> Samples:
    # Else it prints a line for each private tag of each microscope frame.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    file.seek(0)
    samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise UnreadableImageError("truncated or damaged image data")
    return samples if samples.ndim == 2 else samples[..., [2, 1, 0, 3][: samples.shape[2]]]


@contextmanager
def first_tiff_page(file: BinaryIO) -> Iterator[Any]:
    import tifffile

    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        if not tiff.pages:
            raise UnreadableImageError("truncated or damaged TIFF file")
        page = tiff.pages.first
        if page.samplesperpixel > 4 or page.imagedepth > 1:
            raise UnreadableImageError("a TIFF of more than four channels; export it as gray or RGB")
        if page.photometric not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK):
            raise UnreadableImageError("a TIFF in an unusual colour space; export it as gray or RGB")
        yield page


def read_tiff(file: BinaryIO, page: Any) -> tuple[Samples, int]:
    """The samples of a page, and the EXIF orientation that is still to be applied to them."""
    from tifffile import TIFF

    is_planar = page.axes.startswith("S")
    # tifffile reads every layout but few compressions, and OpenCV the reverse.
    if (
        page.compression in TIFF.DECOMPRESSORS
        and page.predictor in TIFF.UNPREDICTORS
        and page.bitspersample in (8, 16, 32, 64)
    ):
        samples = page.asarray(maxworkers=1)
        samples = np.moveaxis(samples, 0, -1) if is_planar else samples
        orientation = int(page.tags.valueof("Orientation", 1))
    elif is_planar or page.samplesperpixel == 2:
        raise UnreadableImageError("a high-depth TIFF layout that can't be read so compressed; use deflate")
    else:
        samples, orientation = read_with_opencv(file), 1
        if page.bitspersample in (10, 12, 14):  # OpenCV shifts these up to fill 16 bits.
            samples >>= 16 - page.bitspersample

    white = 1 if samples.dtype.kind == "f" else 2**page.bitspersample - 1
    if page.photometric == _WHITE_IS_ZERO and samples.dtype.kind == "u":
        samples = white - samples
    elif page.photometric == _CMYK:
        samples = ((white - samples[..., :3]) * (1 - samples[..., 3:] / white)).astype(samples.dtype)
    elif page.extrasamples == (_UNSPECIFIED_EXTRA_SAMPLE,):  # Infrared, say: not transparency.
        samples = samples[..., 0] if page.samplesperpixel == 2 else samples[..., :3]
    return samples, orientation

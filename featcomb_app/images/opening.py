"""Opening a file, a Pillow image or an array: its header at once, and its samples on request."""

import functools
import importlib
import os
import struct
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.deep_files import first_tiff_page, read_tiff, read_with_opencv
from featcomb_app.images.depth import Samples, bands, is_high_depth
from featcomb_app.images.formats import CAMERA_RAW_SUFFIXES, SIGNATURE_LENGTH, format_of

ImageSource = str | os.PathLike[str] | Image.Image | np.ndarray

#: Just under the size at which Pillow refuses a file by default.
MAX_PIXELS = 175_000_000

_ORIENTATION_TAG = 274
_BITS_PER_SAMPLE_TAG = 258
_HIGH_DEPTH_MODES = frozenset({"I", "F", "I;16", "I;16L", "I;16B", "I;16N"})
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"

# Pillow warns of photos that are within our limit, and of damaged metadata, without naming the file.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", "(Possibly )?corrupt EXIF|Truncated File Read", module=r"PIL\.")

# A caller's image may be given twice, and Pillow loads lazily from one file position.
_loading_callers_image = threading.Lock()


class Raster(NamedTuple):
    samples: Samples
    #: The EXIF orientation that is still to be applied.
    orientation: int = 1


class OpenImage(NamedTuple):
    """The width and height may be those before an EXIF rotation."""

    width: int
    height: int
    is_high_depth: bool
    read: Callable[[], Raster]
    #: A JPEG of our own opening, which may be told to decode at a smaller size.
    jpeg: Image.Image | None = None


@contextmanager
def open_image(source: ImageSource) -> Iterator[OpenImage]:
    """Whatever goes wrong, here or while reading in the block, becomes an `UnreadableImageError`."""
    try:
        with ExitStack() as stack:
            if isinstance(source, np.ndarray):
                image = _open_array(source)
            elif isinstance(source, Image.Image):
                image = _open_callers_image(source)
            elif isinstance(source, str | os.PathLike):
                image = _open_file(os.fspath(source), stack)
            else:
                raise UnreadableImageError(f"a {type(source).__name__}, not a path, a PIL image or an array")
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableImageError(_TOO_LARGE)
            if image.width * image.height == 0:
                raise UnreadableImageError("the image has no pixels")
            yield image
    except UnreadableImageError:
        raise
    except Exception as error:  # Decoders raise nearly every type of exception on damaged data.
        raise UnreadableImageError(_cause(error)) from error


def _cause(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return _TOO_LARGE
    if isinstance(error, MemoryError):
        return "not enough memory to decode it"
    if isinstance(error, UnidentifiedImageError):
        return "truncated or damaged image header"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"truncated or damaged image data ({' '.join(str(error).split()) or type(error).__name__})"


def _open_array(array: np.ndarray) -> OpenImage:
    if array.dtype.kind not in "buif":
        raise UnreadableImageError(f"an array of {array.dtype}, not of real numbers")
    if not (array.ndim == 2 or (array.ndim == 3 and 1 <= array.shape[2] <= 4)):
        raise UnreadableImageError(f"an array of shape {array.shape}, not (H, W), (H, W, 3) or (H, W, 4)")
    samples = np.asarray(array[..., 0] if array.shape[2:] == (1,) else array)
    return OpenImage(array.shape[1], array.shape[0], is_high_depth(samples), lambda: Raster(samples))


def _open_callers_image(image: Image.Image) -> OpenImage:
    def read() -> Raster:
        with _loading_callers_image:
            image.load()
            orientation = _orientation(image)
        return Raster(_samples(image), orientation)

    return OpenImage(*image.size, image.mode in _HIGH_DEPTH_MODES, read)


def _open_file(path: str, stack: ExitStack) -> OpenImage:
    file = stack.enter_context(open(path, "rb"))  # noqa: PTH123, SIM115
    first_bytes = file.read(SIGNATURE_LENGTH)
    if not first_bytes:
        raise UnreadableImageError("the file is empty")
    format_name = format_of(first_bytes)
    if format_name in (None, "TIFF") and path.lower().endswith(CAMERA_RAW_SUFFIXES):
        raise UnreadableImageError("a camera raw file; export it as JPEG or TIFF")
    if format_name is None:
        raise UnreadableImageError("not a JPEG, PNG, TIFF, BMP, WebP, GIF, AVIF, PNM or HEIC image")

    _load_plugin(format_name)
    try:
        image = Image.open(file, formats=(format_name,))
    except UnidentifiedImageError:
        if format_name != "TIFF":
            raise
        return _open_deep_tiff(file, stack)  # Pillow has no mode for float colour or doubles.
    stack.callback(image.close)

    if format_name == "TIFF" and np.max(image.getexif().get(_BITS_PER_SAMPLE_TAG, 1)) > 8:
        return _open_deep_tiff(file, stack)
    if format_name == "PPM" and _is_deep_pnm(image):
        return OpenImage(*image.size, True, lambda: Raster(read_with_opencv(file)))
    if format_name == "PNG" and image.tile and image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):
        return OpenImage(*image.size, True, lambda: _read_deep_png(file, image))

    def read() -> Raster:
        image.load()
        return Raster(_samples(image), _orientation(image))

    jpeg = image if format_name == "JPEG" else None
    return OpenImage(*image.size, image.mode in _HIGH_DEPTH_MODES, read, jpeg)


@functools.cache
def _load_plugin(format_name: str) -> None:
    """Left to itself, Pillow would import all of its plugins."""
    if format_name != "HEIF":
        importlib.import_module(f"PIL.{'WebP' if format_name == 'WEBP' else format_name.title()}ImagePlugin")
        return
    try:
        import pillow_heif
    except ImportError:
        raise UnreadableImageError("HEIC needs the heic extra: pip install pillow-heif") from None
    pillow_heif.register_heif_opener()


def _open_deep_tiff(file: BinaryIO, stack: ExitStack) -> OpenImage:
    page = stack.enter_context(first_tiff_page(file))
    is_deep = page.dtype not in (np.uint8, np.bool_)
    return OpenImage(page.imagewidth, page.imagelength, is_deep, lambda: Raster(*read_tiff(file, page)))


def _is_deep_pnm(image: ImageFile.ImageFile) -> bool:
    arguments: Any = image.tile[0].args
    return image.mode == "I" or (image.mode == "RGB" and isinstance(arguments, tuple) and arguments[1] > 255)


def _read_deep_png(file: BinaryIO, image: Image.Image) -> Raster:
    image.load()  # Pillow raises on damage, where OpenCV's libpng prints to the terminal.
    return Raster(read_with_opencv(file), _orientation(image))


def _orientation(image: Image.Image) -> int:
    """Ask after loading: Pillow turns a TIFF upright itself, and a PNG's EXIF may follow its pixels."""
    try:
        return int(image.getexif().get(_ORIENTATION_TAG, 1))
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

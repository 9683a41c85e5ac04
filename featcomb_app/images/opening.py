"""Any source of an image, opened by the reader that suits it."""

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images import codec_files, jpeg_files, pillow_files, tiff_files
from featcomb_app.images.formats import CAMERA_RAW_SUFFIXES, FORMAT_NAMES, SIGNATURE_LENGTH, format_of
from featcomb_app.images.raster import TOO_LARGE, OpenImage, Raster, check_size, unsupported


@dataclass(frozen=True, eq=False)
class BGR:
    """Says that ``array`` is in OpenCV's order, BGR or BGRA: ``model.predict(BGR(frame))``."""

    array: np.ndarray


@dataclass(frozen=True, eq=False)
class Channels:
    """Says that ``array``, of shape (H, W, C), holds separate measurements, and no colours or alpha."""

    array: np.ndarray


ImageSource = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | np.ndarray | BGR | Channels

MAX_STREAM_BYTES = 2**30
_PIECE_BYTES = 2**20
# These name another file in each process, even when they lead to a regular one.
_DESCRIPTOR = re.compile(r"/dev/stdin$|/dev/fd/|/proc/self/fd/")
_READERS = {
    "JPEG": jpeg_files.open_jpeg,
    "PNG": codec_files.open_png,
    "PPM": codec_files.open_pnm,
    "JPEG2000": codec_files.open_jpeg_2000,
    "JPEGXL": codec_files.open_jpeg_xl,
    "HEIF": pillow_files.open_heif,
}


def is_one_image(images: object, channels: int | None = None) -> bool:
    """An array of three axes is a run of gray images, unless its last axis could be channels.

    ``channels`` is the number that the model takes, if it is a model of channel stacks.
    """
    if isinstance(images, np.ndarray):
        return images.ndim == 2 or (images.ndim == 3 and (images.shape[2] <= 4 or channels is not None))
    kinds = str | os.PathLike | bytes | bytearray | memoryview | Image.Image | BGR | Channels
    return isinstance(images, kinds) or hasattr(images, "read")


def settled(source: ImageSource) -> ImageSource:
    """A source that can be read again and pickled: a stream or a pipe becomes bytes, and the rest stay.

    Raises ``UnreadableImageError`` if the stream fails, or holds more than ``MAX_STREAM_BYTES``.
    """
    if isinstance(source, bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str | os.PathLike):
        if not _is_pipe(os.fspath(source)):
            return source
        with _named_causes(), open(source, "rb") as pipe:  # noqa: PTH123
            return _drained(pipe)
    if hasattr(source, "read"):
        with _named_causes():
            return _drained(source)
    return source


@contextmanager
def open_image(source: ImageSource, channels: int | None = None) -> Iterator[OpenImage]:
    """Whatever goes wrong, here or while reading in the block, becomes an `UnreadableImageError`.

    ``channels`` is how many are expected. It settles whether an undeclared last one is alpha or padding.
    """
    source = settled(source)
    with _named_causes(), ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            file = stack.enter_context(open(source, "rb"))  # noqa: PTH123
            image = _open_file(file, os.fspath(source), stack, channels)
        elif isinstance(source, bytes):
            image = _open_file(io.BytesIO(source), "", stack, channels)
        elif isinstance(source, Image.Image):
            image = pillow_files.open_callers_image(source)
        elif isinstance(source, np.ndarray | BGR | Channels):
            image = _open_array(source, channels)
        else:
            raise UnreadableImageError(
                f"a {type(source).__name__}, not a path, bytes, a binary stream, a Pillow image or an array"
            )
        check_size(image.width, image.height)
        yield image


def _is_pipe(path: str) -> bool:
    try:
        mode = os.stat(path).st_mode  # noqa: PTH116
    except (OSError, ValueError):
        return False  # Opening it names the cause.
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode) or bool(_DESCRIPTOR.match(path))


def _drained(stream: Any) -> bytes:
    piece = stream.read(_PIECE_BYTES)
    if isinstance(piece, str):
        raise UnreadableImageError("a text stream; open it in binary mode")
    if not piece and hasattr(stream, "seekable") and stream.seekable():  # Just written, or read before.
        stream.seek(0)
        piece = stream.read(_PIECE_BYTES)
    content = io.BytesIO()
    while piece:
        content.write(piece)
        if content.tell() > MAX_STREAM_BYTES:
            raise UnreadableImageError(
                f"longer than the limit of {MAX_STREAM_BYTES >> 20} MB for a stream; give it as a file"
            )
        piece = stream.read(_PIECE_BYTES)
    return content.getvalue()


def _open_file(file: BinaryIO, name: str, stack: ExitStack, channels: int | None) -> OpenImage:
    first_bytes = file.read(SIGNATURE_LENGTH)
    if not first_bytes:
        raise UnreadableImageError("the file is empty")
    format_name = format_of(first_bytes)
    if format_name in (None, "TIFF") and name.lower().endswith(CAMERA_RAW_SUFFIXES):
        raise UnreadableImageError("a camera raw file; export it as JPEG or TIFF")
    if format_name is None:
        raise UnreadableImageError(f"not a {FORMAT_NAMES} image")
    file.seek(0)
    if format_name == "TIFF":
        return tiff_files.open_tiff(file, stack, channels)
    if format_name in _READERS:
        return _READERS[format_name](file)
    return pillow_files.open_file(file, format_name)


def _open_array(source: np.ndarray | BGR | Channels, channels: int | None) -> OpenImage:
    array = np.asarray(source if isinstance(source, np.ndarray) else source.array)
    if array.dtype.kind not in "buif":
        raise UnreadableImageError(f"an array of {array.dtype}, not of real numbers")
    if array.ndim not in (2, 3):
        raise UnreadableImageError(f"an array of shape {array.shape}, not (H, W) or (H, W, channels)")
    height, width, count = np.atleast_3d(array).shape
    check_size(width, height, count)
    if isinstance(source, BGR) and count in (3, 4):
        array = array[..., [2, 1, 0, 3][:count]]
    is_stack = isinstance(source, Channels)
    could_be_alpha = count == 4 or (count == 2 and bool((array[..., 1] == 255).all()))
    has_alpha = could_be_alpha and count != channels and not is_stack
    raster = Raster.of(array, has_alpha=has_alpha, is_stack=is_stack)
    is_plain = not (raster.is_high_depth or raster.is_stack)
    return OpenImage(width, height, lambda: raster, is_plain, raster.alpha is not None)


@contextmanager
def _named_causes() -> Iterator[None]:
    try:
        yield
    except UnreadableImageError:
        raise
    except Exception as error:  # Decoders raise nearly every type of exception on damaged data.
        raise UnreadableImageError(_cause(error)) from error


def _cause(error: Exception) -> str:
    detail = " ".join(str(error).split()) or type(error).__name__
    if isinstance(error, Image.DecompressionBombError):
        return TOO_LARGE
    if isinstance(error, MemoryError) or (isinstance(error, cv2.error) and "Insufficient memory" in detail):
        return "not enough memory to decode it"
    if isinstance(error, UnidentifiedImageError):
        return "truncated or damaged image header"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if "closed file" in detail:
        return "its file has been closed"
    if isinstance(error, NotImplementedError) or re.search("unsupported|not supported", detail.lower()):
        return str(unsupported(f"a rare form of its format ({detail})"))
    return f"truncated or damaged image data ({detail})"

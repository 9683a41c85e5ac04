"""Files that Pillow would refuse, rescale or cut to 8 bits: deep PNG and PNM, JPEG 2000 and JPEG XL."""

import io
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images import pillow_files
from featcomb_app.images.raster import OpenImage, Range, Raster, check_size, range_of_bits

_PNG_SIGNATURE_LENGTH, _PNG_GRAY = 8, 0
_PNG_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"eXIf", b"IDAT", b"IEND")
_PNM_HEADER = re.compile(rb"P([2356])" + rb"(?:\s|#[^\r\n]*+)++(\d+)" * 3 + rb"\s")
_PNM_HEADER_BYTES = 2**16
_JPEG_2000_SIZES = b"\xff\x4f\xff\x51"
#: The widths that a JPEG XL header can state as a multiple of the height.
_JPEG_XL_ASPECTS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def open_png(file: BinaryIO) -> OpenImage:
    width, height, bits, colour_type = struct.unpack(">16xIIBB", file.read(26))
    if bits == 16:
        return OpenImage(width, height, lambda: _read_deep_png(file, colour_type))

    def read_bare() -> Raster:
        return pillow_files.open_file(io.BytesIO(_bare_png(file)), "PNG").read()

    # Pillow raises ValueError for long metadata, on opening or, if that follows the pixels, on reading.
    try:
        image = pillow_files.open_file(file, "PNG")
    except ValueError:
        return OpenImage(width, height, read_bare)

    def read() -> Raster:
        try:
            return image.read()
        except ValueError:
            return read_bare()

    return image._replace(read=read)


def _read_deep_png(file: BinaryIO, colour_type: int) -> Raster:
    content = _bare_png(file)
    if colour_type == _PNG_GRAY:
        return pillow_files.raster_of(Image.open(io.BytesIO(content), formats=("PNG",)))
    import imagecodecs

    exif = next((chunk[8:-4] for name, chunk in _png_chunks(io.BytesIO(content)) if name == b"eXIf"), b"")
    return Raster.of(imagecodecs.png_decode(content), orientation=pillow_files.orientation_of(exif))


def _bare_png(file: BinaryIO) -> bytes:
    file.seek(0)
    signature = file.read(_PNG_SIGNATURE_LENGTH)
    return signature + b"".join(chunk for name, chunk in _png_chunks(file) if name in _PNG_PICTURE_CHUNKS)


def _png_chunks(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    file.seek(_PNG_SIGNATURE_LENGTH)
    name = b""
    while name != b"IEND" and len(start := file.read(8)) == 8:
        length, name = struct.unpack(">I4s", start)
        yield name, start + file.read(length + 4)


def open_pnm(file: BinaryIO) -> OpenImage:
    header = _PNM_HEADER.match(file.read(_PNM_HEADER_BYTES))
    if header is None or int(header[4]) < 256:
        return pillow_files.open_file(file, "PPM")
    kind, width, height, white = map(int, header.groups())
    channels = 3 if kind in (3, 6) else 1

    def read() -> Raster:
        file.seek(header.end())
        count = height * width * channels
        if kind in (5, 6):
            samples = np.frombuffer(file.read(2 * count), ">u2", count)
        else:
            samples = np.array(re.sub(rb"#.*", b"", file.read()).split()[:count], np.uint16)
        declared = None if white == 65535 else (0, white)
        return Raster.of(samples.reshape(height, width, channels), declared_range=declared)

    return OpenImage(width, height, read)


def open_jpeg_2000(file: BinaryIO) -> OpenImage:
    import imagecodecs

    content = file.read()
    boxes = dict(_boxes(content)) if not content.startswith(_JPEG_2000_SIZES) else {b"jp2c": content}
    if b"jp2c" not in boxes:
        raise UnreadableImageError("truncated or damaged image header")
    right, bottom, left, top, channels, depth = struct.unpack_from(">8x4I16xHB", boxes[b"jp2c"])
    width, height = right - left, bottom - top
    check_size(width, height, channels)
    declared = range_of_bits(depth % 128 + 1, is_signed=depth >= 128)
    roles = dict(_boxes(boxes.get(b"jp2h", b""))).get(b"cdef", b"")[2:]
    has_alpha = any(role in (1, 2) for _, role, _ in struct.iter_unpack(">3H", roles))

    def read() -> Raster:
        samples = imagecodecs.jpeg2k_decode(content, planar=False)
        return Raster.of(samples, has_alpha=has_alpha, declared_range=declared)

    return OpenImage(width, height, read)


def open_jpeg_xl(file: BinaryIO) -> OpenImage:
    import imagecodecs

    content = stream = file.read()
    if not content.startswith(b"\xff\x0a"):
        parts = (box[4 * (name == b"jxlp") :] for name, box in _boxes(content) if name in (b"jxlc", b"jxlp"))
        stream = b"".join(parts)
    width, height, declared = _jpeg_xl_header(stream)

    def read() -> Raster:
        samples = imagecodecs.jpegxl_decode(content, index=0)
        if samples.ndim == 3 and sorted(samples.shape[:2]) != sorted((height, width)):  # Planes of channels.
            check_size(width, height, len(samples))
            return Raster.of(
                np.moveaxis(samples, 0, -1), has_alpha=False, is_stack=True, declared_range=declared
            )
        return Raster.of(samples, declared_range=declared)

    return OpenImage(width, height, read)


def _jpeg_xl_header(stream: bytes) -> tuple[int, int, Range | None]:
    """The width, the height and the declared range, none of which imagecodecs tells before decoding."""
    bits = int.from_bytes(stream[2:32], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height, aspect = side(), take(3)
    width = height * _JPEG_XL_ASPECTS[aspect - 1][0] // _JPEG_XL_ASPECTS[aspect - 1][1] if aspect else side()
    # In turn: all is by default; a display size, preview or animation follows the orientation; floats.
    if take(1) or (take(1) and take(6) >> 3) or take(1):
        return width, height, None
    return width, height, range_of_bits((8, 10, 12, 0)[take(2)] or take(6) + 1)


def _boxes(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The names and contents of the boxes that JPEG 2000 and JPEG XL files are made of."""
    start = 0
    while start + 8 <= len(content):
        (length, name), skip = struct.unpack_from(">I4s", content, start), 8
        if length == 1:
            length, skip = int.from_bytes(content[start + 8 : start + 16]), 16
        end = start + length if length >= skip else len(content)
        yield name, content[start + skip : end]
        start = end

"""JPEG files. Pillow reads the everyday kind, and imagecodecs the lossless and the 12-bit ones."""

import io
import re
import struct
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import Image

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.pillow_files import opened, orientation_of, raster_of
from featcomb_app.images.raster import OpenImage, Raster, range_of_bits, unsupported

# The markers that start a frame say how it is coded (ITU-T T.81, table B.1).
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS, _JPEG_LS = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), (0xC3, 0xCB), 0xF7
_HIERARCHICAL = (0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF)
_FRAMES = frozenset({*_SEQUENTIAL, *_PROGRESSIVE, *_LOSSLESS, _JPEG_LS, *_HIERARCHICAL})
_WITHOUT_LENGTH = frozenset({0x00, 0x01, *range(0xD0, 0xDA)})
_EXIF, _SCAN, _END = 0xE1, b"\xff\xda", b"\xff\xd9"
# Coded data unlike the zeros that a decoder makes up, around each restart marker that it could await.
_FILLERS = [
    b"".join(bytes([byte] * 64 + [0xFF, restart]) for restart in range(0xD0, 0xD8)) for byte in (0xAA, 0xDB)
]


class _Header(NamedTuple):
    coding: int
    bits: int
    height: int
    width: int
    components: int
    #: Where it ends. An embedded thumbnail, with markers of its own, lies before.
    end: int
    exif: bytes


def open_jpeg(file: BinaryIO) -> OpenImage:
    header = _header(file)
    if header.coding in _HIERARCHICAL:
        raise unsupported("a hierarchical JPEG")
    if header.bits != 8 or header.coding not in (*_SEQUENTIAL, *_PROGRESSIVE):
        return OpenImage(header.width, header.height, lambda: _read_rare(file, header))

    image, asked_size = Image.open(file, formats=("JPEG",)), (header.width, header.height)

    def reduce(most: int) -> int:
        nonlocal asked_size
        asked_size = (max(1, header.width // most), max(1, header.height // most))
        drafted = image.draft(None, asked_size)
        return round(header.width / drafted[1][2]) if drafted else 1

    def decode(content: bytes, size: tuple[int, int] = asked_size) -> Raster:
        again = Image.open(io.BytesIO(content), formats=("JPEG",))
        again.draft(None, size)
        return raster_of(again)

    def read() -> Raster:
        try:
            return raster_of(image)
        except OSError:
            return decode(_ended(file, header, decode), asked_size)

    return opened(image)._replace(read=read, reduce=reduce)


def _header(file: BinaryIO) -> _Header:
    exif, previous = b"", 0
    while byte := file.read(1):
        marker, is_marker = byte[0], previous == 0xFF
        previous = marker
        if not is_marker or marker == 0xFF or marker in _WITHOUT_LENGTH:
            continue
        segment = file.read(max(0, int.from_bytes(file.read(2)) - 2))
        if marker in _FRAMES and len(segment) >= 6:
            bits, height, width, components = struct.unpack_from(">BHHB", segment)
            return _Header(marker, bits, height, width, components, file.tell(), exif)
        if marker == _EXIF and segment.startswith(b"Exif"):
            exif = exif or segment
    raise UnreadableImageError("truncated or damaged image header")


def _read_rare(file: BinaryIO, header: _Header) -> Raster:
    import imagecodecs

    if header.components not in (1, 3):
        raise unsupported(f"a lossless or 12-bit JPEG of {header.components} channels")
    codec = imagecodecs.jpegls_decode if header.coding == _JPEG_LS else imagecodecs.jpeg_decode

    def decode(content: bytes) -> Raster:
        orientation, declared = orientation_of(header.exif), range_of_bits(header.bits)
        return Raster.of(codec(content), orientation=orientation, declared_range=declared)

    return decode(_ended(file, header, decode))


def _ended(file: BinaryIO, header: _Header, decode: Callable[[bytes], Raster]) -> bytes:
    """The file with the end marker that some cameras leave off, unless more than that is missing."""
    file.seek(0)
    content = file.read()
    if content.find(_END, header.end) >= 0:
        return content
    content = content.removesuffix(b"\xff")
    # Decoders make up what is missing. If the picture is whole, nothing that follows can change it.
    if _has_all_scans(content, header):
        plain = decode(content + _END).samples
        if all(np.array_equal(plain, decode(content + filler + _END).samples) for filler in _FILLERS):
            return content + _END
    raise UnreadableImageError("truncated image data")


def _has_all_scans(content: bytes, header: _Header) -> bool:
    """Whether the scans bring all 64 coefficients of every component to their last bit."""
    finished = 0
    for scan in re.compile(_SCAN + b"..(.)", re.DOTALL).finditer(content, header.end):
        components = scan[1][0]
        first, last, bits = struct.unpack_from("BBB", content, scan.end() + 2 * components)
        coefficients = (last - first + 1) * (bits % 16 == 0) if header.coding in _PROGRESSIVE else 64
        finished += components * coefficients
    return finished >= 64 * header.components

"""Valid files in the less usual forms of their formats give the pixels of a clean one."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.decode import decode, decode_to_shape
from featcomb_app.images.view import View
from tests.images.samples import COLOUR, GRAY, VIEW, both, difference, encoded, smooth, tiff, turned, upright


def in_bits(pixels, bits):
    return np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint8 if bits <= 8 else np.uint16)


def png_chunk(name, content):
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


@both
@pytest.mark.parametrize("bits", [8, 12, 16])
def test_lossless_jpeg_of_any_size_and_depth(pixels, bits):
    large = pixels.repeat(8, axis=0).repeat(8, axis=1)
    spaces = {"colorspace": "RGB", "outcolorspace": "RGB"} if pixels.ndim == 3 else {}
    content = imagecodecs.jpeg8_encode(in_bits(large, bits), lossless=True, bitspersample=bits, **spaces)
    assert difference(content, large) == 0 == difference(content[:-2], large)
    with pytest.raises(UnreadableImageError, match="truncated"):
        decode(content[:-900], VIEW)


def test_twelve_bit_jpeg_comes_upright():
    pixels, exif = smooth(96, 128), turned(6).tobytes()
    content = imagecodecs.jpeg8_encode(in_bits(pixels, 12), 98, bitspersample=12)
    content = content[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + content[2:]
    assert difference(content, upright(pixels, 6)) < 8


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_none_of_its_picture(options):
    content = encoded(smooth(400, 600), "JPEG", **options)
    assert difference(content[:-2], content) == 0 == difference(content[:-1], content)
    content = encoded(COLOUR[:24, :32], "JPEG", **options)
    for length in range(len(content) - 4):
        with pytest.raises(UnreadableImageError):
            decode(content[:length], VIEW)


@both
@pytest.mark.parametrize("bits", [8, 12, 16])
def test_jpeg_2000_and_jpeg_xl(pixels, bits):
    samples = in_bits(pixels, bits)
    for container in ("jp2", "j2k"):
        content = imagecodecs.jpeg2k_encode(samples, 0, codecformat=container, bitspersample=bits)
        assert difference(content, pixels) == 0
        with pytest.raises(UnreadableImageError, match="truncated"):
            decode(content[:-900], VIEW)
    for container in (False, True):
        content = imagecodecs.jpegxl_encode(
            samples, lossless=True, bitspersample=bits, usecontainer=container
        )
        assert difference(content, pixels) == 0
        with pytest.raises(UnreadableImageError, match="truncated"):
            decode(content[:-900], VIEW)


def test_jpeg_ls():
    assert difference(imagecodecs.jpegls_encode(smooth(64, 96)), smooth(64, 96)) == 0


@pytest.mark.parametrize("shape", [(8, 8), (48, 64), (90, 160), (31, 700), (600, 9)])
def test_jpeg_xl_of_any_shape_and_with_alpha(shape):
    pixels = np.dstack([smooth(*shape), smooth(*shape)[..., 0]])
    content = imagecodecs.jpegxl_encode(pixels, lossless=True, effort=1)
    assert difference(content, pixels) == 0 == difference(encoded(pixels, "JPEG2000"), pixels)


@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after them"])
@pytest.mark.parametrize("name", [b"zTXt", b"iCCP"])
@pytest.mark.parametrize("bits", [8, 16])
def test_long_png_metadata(name, place, bits):
    content = encoded(in_bits(GRAY, bits), "PNG", exif=turned(6))
    chunk = png_chunk(name, b"note\0\0" + zlib.compress(bytes(3_000_000)))
    assert difference(content[:place] + chunk + content[place:], upright(GRAY, 6)) == 0


@both
@pytest.mark.parametrize("dtype", ["u1", "u2", "f2", "f4"])
@pytest.mark.parametrize("compression", ["lzw", "zstd", "lzma", "packbits", "zlib"])
def test_tiff_compressions(pixels, dtype, compression):
    samples = (pixels / 255).astype(dtype) if dtype[0] == "f" else in_bits(pixels, 8 * int(dtype[1]))
    options = {"compression": compression, "predictor": compression != "packbits"}
    assert difference(tiff(samples, **options), pixels) == 0
    if pixels.ndim == 3:
        planes = np.moveaxis(samples, 2, 0)
        content = tiff(planes, photometric="rgb", planarconfig="separate", tile=(16, 16), **options)
        assert difference(content, pixels) == 0


@pytest.mark.parametrize("compression", ["jpeg", "webp", "jpeg2000", "jpegxl", "lerc", "png"])
def test_tiffs_that_hold_other_formats(compression):
    pixels = smooth(96, 128)
    assert difference(tiff(pixels, compression=compression), pixels) < 12


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("1", "raw"), ("P", "tiff_lzw"), ("RGB", "jpeg"), ("L", "jpeg"), ("YCbCr", "jpeg")],
)
def test_tiffs_equal_pillows_reading_of_them(mode, compression):
    Image.fromarray(COLOUR).convert(mode).save(file := io.BytesIO(), "TIFF", compression=compression)
    assert difference(file.getvalue(), Image.open(file)) == 0


def test_signs_inversion_palettes_and_packed_bits():
    ramp = np.tile(np.arange(255, -1, -1, dtype=np.uint16) * 257, (3, 1))
    for content in (
        tiff((GRAY.astype(int) - 128).astype(np.int8)),
        tiff((GRAY.astype(int) * 257 - 32768).astype(np.int16)),
        tiff((127 - GRAY.astype(int)).astype(np.int8), photometric="miniswhite"),
        tiff((1 - GRAY / 255).astype(np.float32), photometric="miniswhite"),
        tiff(255 - GRAY, photometric="miniswhite"),
        tiff(255 - GRAY, photometric="palette", colormap=ramp, compression="zstd"),
        tiff(in_bits(GRAY, 12), bitspersample=12),
    ):
        assert difference(content, GRAY) == 0
    assert difference(tiff(GRAY >> 4, bitspersample=4), (GRAY >> 4) * np.uint8(17)) == 0
    assert difference(tiff(GRAY < 99, photometric="miniswhite", compression="zstd"), GRAY >= 99) == 0


@pytest.mark.parametrize("in_subifd", [False, True])
@pytest.mark.parametrize("pixels", [GRAY, COLOUR, GRAY > 99], ids=["gray", "colour", "bilevel"])
def test_a_preview_is_not_the_image(pixels, in_subifd):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        options = {"metadata": None, "photometric": "rgb" if pixels.ndim == 3 else "minisblack"}
        writer.write(COLOUR[::4, ::4], subfiletype=1, subifds=int(in_subifd), metadata=None)
        writer.write(pixels, **options)
    assert difference(file.getvalue(), pixels) == 0


def test_a_valid_file_that_cannot_be_read_is_not_called_damaged():
    unknown_compression = tiff(GRAY).replace(
        struct.pack("<HHIH", 259, 3, 1, 1), struct.pack("<HHIH", 259, 3, 1, 34661)
    )
    for content in (unknown_compression, tiff(GRAY.astype(np.complex64))):
        with pytest.raises(UnreadableImageError, match="export it as"):
            decode(content, VIEW)


@pytest.mark.parametrize("brightest", [200, 900, 4095, 16000])
def test_the_scale_of_a_frame_is_not_guessed(brightest):
    frame = np.rint(GRAY * (brightest / 255)).astype(np.uint16)
    frame[:4, :4] = 65535
    for source in (frame, tiff(frame), encoded(frame, "PNG"), tiff((frame + 0.5).astype(np.float32))):
        with pytest.raises(UnreadableImageError, match="--range 0,4095"):
            decode(source, VIEW)
        assert np.ptp(decode_to_shape(source)[0]) == 255
    assert difference(frame[4:], GRAY[4:], View(32, intensity_range=(0, brightest))) <= 1


def test_a_declared_depth_is_used_however_dark_the_frame():
    dark = GRAY // 8
    frame = in_bits(dark, 12)
    for content in (
        tiff(frame, extratags=[(281, "H", 1, 4095, True)]),
        tiff(frame, ome=True, metadata={"SignificantBits": 12}),
        b"P5\n# camera\n70 45\n4095\n" + frame.astype(">u2").tobytes(),
        b"P2 70 45 4095\n" + " ".join(map(str, frame.ravel())).encode(),
    ):
        assert difference(content, dark) == 0


def test_a_frame_that_fills_sixteen_bits_needs_no_range():
    assert difference(GRAY * np.uint16(256) + np.uint16(100), GRAY) <= 1

import io
import struct
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images import pillow_files, raster
from featcomb_app.images.decode import decode
from featcomb_app.images.thumbnail import thumbnail_jpeg
from featcomb_app.images.view import View, working_shape
from tests.images.samples import (
    COLOUR,
    GRAY,
    VIEW,
    both,
    difference,
    encoded,
    smooth,
    turned,
    upright,
    write_with_opencv,
)


@both
@pytest.mark.parametrize(
    ("format_name", "options"),
    [
        *((name, {}) for name in ("PNG", "BMP", "TIFF", "PPM")),
        ("TIFF", {"compression": "tiff_lzw"}),
        ("TIFF", {"big_tiff": True}),
        ("WEBP", {"lossless": True}),
    ],
)
def test_lossless_files_equal_their_array_whatever_their_extension(tmp_path, pixels, format_name, options):
    (path := tmp_path / "image.JPG").write_bytes(encoded(pixels, format_name, **options))
    assert difference(path, pixels) == 0
    with Image.open(path) as image:
        assert difference(image, str(path)) == 0


@pytest.mark.parametrize("format_name", ["JPEG", "AVIF", "WEBP", "HEIF"])
def test_lossy_files_come_upright_and_close(tmp_path, format_name):
    if format_name == "HEIF":
        pytest.importorskip("pillow_heif").register_heif_opener()
    pixels = smooth(96, 128)
    (path := tmp_path / "image").write_bytes(
        encoded(pixels, format_name, quality=95, exif=turned(6).tobytes())
    )
    assert difference(path, upright(pixels, 6)) < 25


def test_heic_without_the_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    (path := tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    with pytest.raises(UnreadableImageError, match="pip install pillow-heif"):
        decode(path, VIEW)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("view", [VIEW, View(32, crop=(3, 5, 30, 20))])
def test_every_orientation_is_undone_before_the_crop(tmp_path, orientation, view):
    exif, path = turned(orientation), tmp_path / "image"
    for format_name in ("PNG", "TIFF"):
        path.write_bytes(encoded(COLOUR, format_name, exif=exif))
        assert difference(path, upright(COLOUR, orientation), view) == 0
        with Image.open(io.BytesIO(path.read_bytes())) as image:
            assert difference(image, path, view) == 0
    for compression in ("raw", "tiff_lzw"):
        path.write_bytes(encoded(GRAY * np.uint16(257), "TIFF", exif=exif, compression=compression))
        assert difference(path, upright(GRAY, orientation), view) == 0


def test_damaged_exif_leaves_the_pixels_readable(tmp_path):
    (path := tmp_path / "a.png").write_bytes(encoded(COLOUR, "PNG", exif=b"Exif\0\0nonsense"))
    assert difference(path, COLOUR) == 0


@both
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm"])
def test_sixteen_bit_files_keep_their_values(tmp_path, pixels, suffix):
    path = write_with_opencv(tmp_path / f"image{suffix}", pixels * np.uint16(257))
    assert difference(path, pixels) == 0
    write_with_opencv(path, pixels * np.uint16(16))
    assert difference(path, pixels, View(32, intensity_range=(0, 4080))) == 0


@both
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.float64])
def test_deep_tiffs_in_either_byte_order(tmp_path, pixels, byteorder, compression, dtype):
    samples = pixels * np.uint16(257) if dtype is np.uint16 else (pixels / 255).astype(dtype)
    photometric = "rgb" if pixels.ndim == 3 else "minisblack"
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, samples, byteorder=byteorder, compression=compression, photometric=photometric)
    assert difference(path, pixels) == 0


def test_unusual_tiff_layouts(tmp_path):
    path, wide = tmp_path / "a.tif", COLOUR * np.uint16(257)
    blank = np.zeros_like(wide[..., :1])
    for samples, options, twin in [
        (np.moveaxis(wide, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}, COLOUR),
        (np.dstack([wide, blank]), {"photometric": "rgb", "extrasamples": [0]}, COLOUR),
        (np.dstack([COLOUR, GRAY | 255]), {"photometric": "rgb", "extrasamples": [0]}, COLOUR),
        (np.dstack([65535 - wide, blank]), {"photometric": "separated"}, COLOUR),
        (65535 - wide[..., 0], {"photometric": "miniswhite"}, GRAY),
        (np.moveaxis(wide, 2, 0), {"photometric": "minisblack"}, GRAY),
    ]:
        tifffile.imwrite(path, samples, **options)
        assert difference(path, twin) == 0, options


@pytest.mark.parametrize("options", [{}, {"tiffinfo": {262: 0}}], ids=["plain", "white is zero"])
def test_lzw_tiff_equals_the_uncompressed(tmp_path, options):
    for compression in ("raw", "tiff_lzw"):
        content = encoded(GRAY * np.uint16(257), "TIFF", compression=compression, **options)
        (tmp_path / compression).write_bytes(content)
    assert difference(tmp_path / "raw", tmp_path / "tiff_lzw") == 0


def test_private_tiff_tags_print_nothing(tmp_path, capfd):
    content = encoded(GRAY * np.uint16(257), "TIFF", compression="tiff_lzw", tiffinfo={65000: "camera"})
    (path := tmp_path / "a.tif").write_bytes(content)
    assert difference(path, GRAY) == 0
    assert capfd.readouterr().err == ""


def test_pnm_with_a_twelve_bit_maximum_keeps_its_values(tmp_path):
    samples = COLOUR * np.uint16(16)
    (path := tmp_path / "a.ppm").write_bytes(b"P6 70 45 4095\n" + samples.astype(">u2").tobytes())
    assert difference(path, samples, View(32, intensity_range=(0, 5000))) == 0


@both
def test_arrays_of_any_type_equal_their_twin(pixels):
    dark = pixels // 8
    for twin in (
        dark / 255,
        dark.astype(np.float32),
        dark.astype(int),
        (dark * np.uint16(257)).astype(">u2"),
    ):
        assert difference(twin, dark) == 0
    assert difference(np.dstack([pixels, np.full(GRAY.shape, 255, np.uint8)]), pixels) == 0
    assert difference(pixels > 99, (pixels > 99) * np.uint8(255)) == 0


def test_an_intensity_range_keeps_frames_comparable_and_spares_eight_bit_images():
    view = View(16, intensity_range=(1000, 2020))
    levels = [decode(np.full((9, 9), value, np.uint16), view)[0, 0] for value in (0, 1400, 1800, 9000)]
    assert levels == [0, 100, 200, 255]
    assert np.array_equal(decode(GRAY, view), decode(GRAY, View(16)))


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", ".tif"), ("P", ".gif"), ("1", ".png"), ("LA", ".png")])
def test_other_modes(tmp_path, mode, suffix):
    image = Image.fromarray(COLOUR).convert(mode)
    image.save(path := tmp_path / f"a{suffix}")
    assert difference(path, np.asarray(image.convert("RGB"))) == 0


def test_hidden_colours_do_not_count(tmp_path):
    shown = GRAY > 99
    expected = np.where(shown[..., None], COLOUR, np.uint8(255))
    rgba = np.dstack([COLOUR, shown * np.uint8(255)])
    Image.fromarray(rgba).save(path := tmp_path / "a.png")
    assert difference(path, expected) == 0
    path.write_bytes(cv2.imencode(".png", rgba[..., [2, 1, 0, 3]] * np.uint16(257))[1])
    assert difference(path, expected) == 0
    Image.fromarray(GRAY * shown).convert("P").save(path, transparency=0)
    assert difference(path, expected[..., 0]) == 0


@pytest.mark.parametrize("suffix", [".gif", ".tif", ".png"])
def test_the_first_frame_is_read(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(GRAY).save(path, save_all=True, append_images=[Image.fromarray(255 - GRAY)])
    assert difference(path, GRAY) == 0


@pytest.mark.parametrize("crop", [None, (100, 200, 500, 700)])
def test_a_large_jpeg_is_decoded_small_to_the_same_picture(tmp_path, monkeypatch, crop):
    pixels, view = smooth(803, 1201), View(32, crop)
    Image.fromarray(pixels).save(path := tmp_path / "a.jpg", quality=95, exif=turned(6))
    assert difference(path, upright(pixels, 6), view) < 12

    sizes, samples = [], pillow_files._samples
    monkeypatch.setattr(pillow_files, "_samples", lambda image: sizes.append(image.size) or samples(image))
    decode(path, view)
    assert sizes == [(151, 101)]


def test_shrinking_keeps_a_thin_scratch():
    pixels = np.zeros((320, 320), np.uint8)
    pixels[:, 101] = 250
    assert decode(pixels, VIEW).max() == 25


def test_working_in_bands_changes_nothing(monkeypatch):
    sources = [Image.fromarray(np.dstack([COLOUR, GRAY])), COLOUR * np.uint16(257)]
    whole = [decode(source, VIEW) for source in sources]
    monkeypatch.setattr(raster, "_BAND_PIXELS", 500)
    assert np.array_equal([decode(source, VIEW) for source in sources], whole)


def test_threads_may_share_one_lazy_image():
    image = Image.open(io.BytesIO(encoded(COLOUR, "PNG")))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(difference, [image] * 8, [COLOUR] * 8)) == {0}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    arrays.arrays(
        st.sampled_from(["?", "u1", "i1", "<u2", ">u2", "i2", "u4", "i8", "f2", "f4", "f8"]),
        st.tuples(st.integers(1, 17), st.integers(1, 17), st.sampled_from([1, 3, 4])),
    )
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_array_gives_fresh_pixels_at_the_working_shape(array):
    pixels = decode(array, View(16, intensity_range=(0, 9)))
    assert thumbnail_jpeg(array, 8)
    assert pixels.shape[:2] == working_shape(*array.shape[:2], 16)
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous and pixels.flags.writeable
    assert not np.shares_memory(pixels, array)


def png_claiming(side):
    content = encoded(GRAY, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.png", b"", "empty"),
        ("a.png", b"<html>", "not a JPEG"),
        ("a.nef", encoded(GRAY, "TIFF"), "camera raw"),
        ("a.png", png_claiming(13_300), "175 megapixels"),
        ("a.png", png_claiming(50_000), "175 megapixels"),
        *(
            ("a", encoded(COLOUR, name)[:-900], "truncated")
            for name in ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
        ),
        ("a", encoded(GRAY * np.uint16(9), "TIFF")[:-900], "truncated"),
        ("a", encoded(GRAY, "TIFF", compression="tiff_lzw")[:-900], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore:Image size", "ignore:Corrupt EXIF")
def test_an_unreadable_file_has_its_cause(tmp_path, capfd, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableImageError, match=cause):
        decode(tmp_path / name, VIEW)
    assert capfd.readouterr().err == ""


def test_other_unreadable_sources(tmp_path):
    for source in (tmp_path / "missing.png", tmp_path, np.zeros((0, 4)), np.zeros((3, 9, 9)), None):
        with pytest.raises(UnreadableImageError) as raised:
            decode(source, VIEW)
        assert str(tmp_path) not in str(raised.value)
    with pytest.raises(UnreadableImageError, match="outside this 70 x 45"):
        decode(COLOUR, View(32, crop=(60, 0, 11, 5)))


def test_thumbnail_is_upright_with_the_longest_side_asked(tmp_path):
    Image.fromarray(smooth(400, 800)).save(path := tmp_path / "a.jpg", exif=turned(6))
    with Image.open(io.BytesIO(thumbnail_jpeg(path, 50))) as image:
        assert (image.format, image.size, dict(image.getexif())) == ("JPEG", (25, 50), {})

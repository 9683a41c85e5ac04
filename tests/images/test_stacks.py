"""Microscope stacks and multispectral files."""

import io
from contextlib import suppress
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.decode import decode
from featcomb_app.images.opening import Channels
from featcomb_app.images.survey import fit_view, say_which_plane
from featcomb_app.images.thumbnail import thumbnail_jpeg
from featcomb_app.images.view import View
from tests.images.samples import COLOUR, GRAY, tiff

PLAIN = {"photometric": "minisblack"}
LAYOUTS = {
    "imagej": lambda planes: tiff(planes, imagej=True, metadata={"axes": "CYX"}),
    "ome": lambda planes: tiff(planes, ome=True, metadata={"axes": "CYX"}, compression="lzw", **PLAIN),
    "planar": lambda planes: tiff(planes, planarconfig="separate", metadata=None, **PLAIN),
    "interleaved": lambda planes: tiff(np.dstack(planes), planarconfig="contig", metadata=None, **PLAIN),
    "array as it comes": lambda planes: tiff(np.dstack(planes), **PLAIN),
    "imagej z": lambda planes: tiff(np.stack([planes, ~planes]), imagej=True, metadata={"axes": "ZCYX"}),
    "imagej in one piece": lambda planes: tiff(
        np.stack([planes, ~planes]), imagej=True, truncate=True, metadata={"axes": "TCYX"}
    ),
    "ome z": lambda planes: tiff(
        np.stack([planes, ~planes], 1), ome=True, metadata={"axes": "CZYX"}, **PLAIN
    ),
    "wrapped array": lambda planes: Channels(np.dstack(planes)),
}


def random_planes(count, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, 32, 32), dtype=np.uint8)


def fitted(sources, **options):
    return fit_view(sources, size=32, crop=None, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [2, 3, 4, 5, 16])
@pytest.mark.parametrize("factor", [np.uint8(1), np.uint16(257)])
def test_every_channel_arrives_in_its_place(layout, count, factor):
    planes = random_planes(count)
    source = LAYOUTS[layout](planes * factor)
    view = fitted([source])
    assert view == View(32, channels=count)
    np.testing.assert_array_equal(decode(source, view), np.dstack(planes))
    np.testing.assert_array_equal(decode(np.dstack(planes), view), np.dstack(planes))


@pytest.mark.parametrize("count", [2, 4, 7])
def test_each_channel_is_scaled_as_it_would_be_alone_and_the_stack_can_be_shown(count):
    planes, view = random_planes(count), View(20, channels=count)
    alone = np.dstack([decode(plane, View(20)) for plane in planes])
    np.testing.assert_array_equal(decode(np.dstack(planes), view), alone)
    assert Image.open(io.BytesIO(thumbnail_jpeg(np.dstack(planes), 16, view))).mode == "RGB"


def test_a_band_beyond_rgb_is_a_channel_unless_it_is_declared_alpha():
    bands = np.dstack(random_planes(5))
    assert fitted([tiff(bands[..., :4], photometric="rgb", extrasamples=[0])]).channels == 4
    assert fitted([tiff(bands[..., :4], photometric="rgb", extrasamples=[2])]).channels is None
    assert fitted([tiff(bands, photometric="rgb", extrasamples=[0, 2])]).channels == 4
    assert fitted([imagecodecs.jpeg2k_encode(bands, 0)]).channels == 5
    planes = imagecodecs.jpegxl_encode(random_planes(5), lossless=True, planar=True, photometric="gray")
    np.testing.assert_array_equal(decode(planes, fitted([planes])), bands)


def test_another_number_of_channels_is_refused():
    three, four = (LAYOUTS["imagej"](random_planes(count)) for count in (3, 4))
    view = fitted([three, four, four, GRAY])
    for source, used, cause in [
        (three, view, "has 3 channels, and the model is for images of 4"),
        (GRAY, view, "has one channel"),
        (COLOUR, view, "has 3 channels"),
        (three, View(32), "for gray or colour pictures"),
        (LAYOUTS["planar"](random_planes(17)), view, "limit of 16"),
    ]:
        with pytest.raises(UnreadableImageError, match=cause):
            decode(source, used)


def test_a_faint_channel_has_its_own_range_unless_one_is_given():
    gains = np.array([200, 1, 0], np.uint16)[:, None, None]
    sources = [LAYOUTS["imagej"](random_planes(3, seed) * gains + np.uint16(100)) for seed in range(3)]
    view = fitted(sources)
    assert (np.ptp(decode(sources[0], view), axis=(0, 1)) > 200).tolist() == [True, True, False]
    for given in (replace(view, intensity_range=(0, 65535)), fitted(sources, intensity_range=(0, 65535))):
        assert np.ptp(decode(sources[0], given)[..., 1]) <= 1


@pytest.mark.parametrize(
    ("dtype", "marker", "stated"),
    [
        ("f4", -9999, "-9999"),
        ("i2", -32768, "-32768"),
        ("u2", 65535, "65535"),
        ("f4", -3.4028235e38, "-3.40282e+38"),
    ],
)
@pytest.mark.parametrize("count", [1, 4])
def test_no_data_is_black_and_outside_the_range(dtype, marker, stated, count):
    planes = (random_planes(count).astype(int) + 1000).astype(dtype)
    planes[:, :8] = marker
    layout = {"planarconfig": "separate"} if count > 1 else {}
    source = tiff(planes.squeeze(), extratags=[(42113, "s", 0, stated, True)], **PLAIN, **layout)
    pixels = decode(source, fitted([source]))
    assert pixels[:8].max() == 0 and np.ptp(pixels[8:]) > 200


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"imagej": True, "metadata": {"axes": "ZYX"}}, "z-stack"),
        ({"ome": True, "metadata": {"axes": "TYX"}}, "time series"),
        ({"metadata": None, **PLAIN}, "not marked as channels"),
    ],
)
def test_which_plane_is_used_is_said_once(tmp_path, caplog, options, kind):
    planes, paths = random_planes(5), [tmp_path / f"{number}.tif" for number in range(3)]
    for path in paths:
        path.write_bytes(tiff(planes, **options))
    np.testing.assert_array_equal(decode(paths[0], fitted(paths)), planes[0])
    assert caplog.text.count("first plane") == 1 and kind in caplog.text
    say_which_plane(paths)
    assert caplog.text.count("first plane") == 2


def test_nothing_is_said_of_a_single_plane(caplog):
    fitted([tiff(GRAY), LAYOUTS["ome"](random_planes(4))])
    assert not caplog.text


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "wrapped array"])
def test_a_truncated_stack_is_never_filled_in(layout):
    planes = random_planes(5)
    content = LAYOUTS[layout](planes)
    for length in range(0, len(content), 97):
        with suppress(UnreadableImageError):
            np.testing.assert_array_equal(decode(content[:length], View(32, channels=5)), np.dstack(planes))


def test_a_channel_that_ome_metadata_promises_and_the_file_lacks_is_not_filled_in():
    content = LAYOUTS["ome"](random_planes(4)).replace(b'SizeC="4"', b'SizeC="5"')
    with pytest.raises(UnreadableImageError, match="lacks"):
        decode(content, View(32, channels=5))


def test_a_blank_fourth_band_is_padding_only_in_a_set_that_never_uses_it():
    bands = np.dstack(random_planes(4))
    used, blank = (
        tiff(one, photometric="rgb", extrasamples=[0]) for one in (bands, bands * np.uint8([1, 1, 1, 0]))
    )
    assert fitted([blank, blank]).channels is None
    assert decode(blank, fitted([blank, blank, used])).shape[2] == 4

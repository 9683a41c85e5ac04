import numpy as np
import pytest

from featcomb_app.images.decode import decode
from featcomb_app.images.survey import fit_view
from featcomb_app.images.view import View


def frames(count=12):
    return list(np.random.default_rng(0).integers(1000, 2000, (count, 32, 32), dtype=np.uint16))


def fitted_range(sources):
    return fit_view(sources, size=None, crop=None).intensity_range


@pytest.mark.parametrize(("side", "size"), [(4, 32), (28, 56), (64, 128), (500, 256)])
def test_size_follows_the_images_and_ignores_unreadable_ones(tmp_path, side, size):
    sources = [np.zeros((side, side), np.uint8), tmp_path / "missing.png"]
    assert fit_view(sources, size=None, crop=None) == View(size)


def test_heavy_shrinking_is_warned_of_unless_cropped(caplog):
    sources = [np.zeros((1100, 1100), np.uint8)]
    assert fit_view(sources, size=None, crop=(0, 0, 40, 40)) == View(80, (0, 0, 40, 40))
    assert not caplog.text
    fit_view(sources, size=None, crop=None)
    assert "--size" in caplog.text and "--crop" in caplog.text


def test_the_range_resists_hot_pixels_in_any_order():
    sources = frames()
    for frame in sources:
        frame[5, 5] = 65535
    assert fitted_range(sources) == pytest.approx((1000, 2000), abs=80)
    assert fitted_range(sources[::-1]) == fitted_range(sources)


def test_the_range_resists_one_saturated_frame():
    assert fitted_range([*frames(), np.full((32, 32), 65535, np.uint16)])[1] < 3200


def test_small_bright_defects_keep_their_order_of_brightness():
    sources = frames()
    for frame, brightness in zip(sources, (3000, 4000, 4000), strict=False):
        frame[8:10, 8:10] = brightness
    view = fit_view(sources, size=32, crop=None)
    assert decode(sources[3], view).max() < decode(sources[0], view).max() < decode(sources[1], view).max()


def test_eight_bit_images_in_any_type_need_no_range():
    pixels = np.arange(200, dtype=np.uint8).reshape(10, 20)
    for twin in (pixels, pixels * np.uint16(257), pixels / 255, pixels.astype(int)):
        assert fitted_range([twin]) is None
    assert fitted_range([pixels, pixels, *frames(1)]) is None
    assert fitted_range([pixels.astype(np.uint16)]) is not None


def test_a_blank_frame_has_no_say_and_files_on_different_scales_keep_them():
    dim = [frame / 20_000 for frame in frames()]
    assert fitted_range([*dim, np.zeros((32, 32))])[1] < 0.2
    assert fitted_range([*dim, *(frame.astype(np.int8) for frame in frames())]) is None

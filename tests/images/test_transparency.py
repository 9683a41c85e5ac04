import io

import numpy as np
import pytest
from PIL import Image

from featcomb_app.images.decode import decode
from featcomb_app.images.survey import fit_view
from featcomb_app.images.thumbnail import thumbnail_jpeg
from tests.images.samples import COLOUR, GRAY, VIEW, difference, encoded, tiff


def drawing(*inks):
    """A stripe of each gray level, on transparency."""
    pixels = np.zeros((32, 32, 4), np.uint8)
    for number, ink in enumerate(inks):
        pixels[4 + 8 * number : 8 + 8 * number] = (ink, ink, ink, 255)
    return pixels


@pytest.mark.parametrize("ink", [0, 128, 245, 255])
def test_a_drawing_is_seen_whatever_its_colour_and_the_models_backdrop(ink):
    for trained_on in ([drawing(0)], [drawing(255)], [drawing(0), drawing(255)], [GRAY]):
        view = fit_view(trained_on, size=32, crop=None)
        assert np.ptp(decode(encoded(drawing(ink), "PNG"), view)) > 100


def test_the_backdrop_hides_none_of_a_sets_inks():
    def backdrop(*drawings):
        return fit_view(drawings, size=32, crop=None).backdrop

    assert [backdrop(drawing(0, 128)), backdrop(drawing(255, 128)), backdrop(drawing(0, 255))] == [
        255,
        0,
        128,
    ]
    view = fit_view([drawing(0, 255)], size=32, crop=None)
    assert abs(Image.open(io.BytesIO(thumbnail_jpeg(drawing(0, 255), 32, view))).getpixel((16, 28)) - 128) < 5


def test_alpha_that_is_zero_throughout_is_unused():
    pixels = np.dstack([COLOUR, GRAY * 0])
    for source in (pixels, encoded(pixels, "PNG"), tiff(pixels * np.uint16(257)), pixels / 255):
        assert difference(source, COLOUR) == 0


@pytest.mark.parametrize("factor", [np.uint8(1), np.uint16(257)])
def test_declared_alpha_in_a_tiff(factor):
    straight = np.dstack([COLOUR, GRAY[::-1]])
    premultiplied = np.asarray(Image.fromarray(straight).convert("RGBa"))
    assert difference(tiff(straight * factor, extrasamples=["unassalpha"]), straight) == 0
    view = fit_view([straight], size=32, crop=None, intensity_range=(0, 65535))
    assert difference(tiff(premultiplied * factor, extrasamples=["assocalpha"]), straight, view) <= 1
    gray = tiff(straight[..., ::3] * factor, photometric="minisblack", extrasamples=["unassalpha"])
    assert difference(gray, straight[..., [0, 0, 0, 3]], VIEW) == 0

import numpy as np
import pytest

from featcomb_app.duplicates.fingerprints import (
    FINGERPRINT_LENGTH,
    fields,
    fingerprint,
    pixel_keys,
    thumbnails,
)
from tests.duplicates.shots import scene


@pytest.mark.parametrize("shape", [(32, 32), (4, 256), (16, 4096), (296, 220, 3), (16, 64, 3)])
@pytest.mark.parametrize("shade", [0, 90, 255])
def test_any_shape_gives_one_length_and_keeps_its_shade(shape, shade):
    result = fingerprint(np.full(shape, shade, np.uint8))
    assert (result.shape, result.dtype) == ((FINGERPRINT_LENGTH,), np.uint8)
    assert (thumbnails(fields(result)) == shade).all()


def test_a_gray_image_equals_itself_saved_as_rgb():
    gray = scene(0)[..., 0]
    assert np.array_equal(fingerprint(gray), fingerprint(np.dstack([gray] * 3)))


def test_keys_tell_one_pixel_but_not_the_size_of_the_source():
    gray = scene(0)[..., 0]
    other = gray.copy()
    other[5, 5] ^= 1
    keys = pixel_keys(
        fields(np.array([fingerprint(gray, 100), fingerprint(gray, 900), fingerprint(other, 100)]))
    )
    assert keys[0] == keys[1] != keys[2]

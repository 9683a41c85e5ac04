import io
import tracemalloc

import cv2
import numpy as np
import pytest
from PIL import Image

from featcomb_app.learning.related.copies import duplicate_pairs, duplicate_sets, fingerprint

FINGERPRINT_LENGTH = 32**2 + 2 * 16**2 + 1


def scene(seed):
    random = np.random.default_rng(seed)
    brightness = cv2.resize(random.normal(128, 40, (12, 12)), (256, 256), interpolation=cv2.INTER_CUBIC)
    tint = cv2.resize(random.normal(0, 15, (3, 3, 3)), (256, 256))
    return np.clip(brightness[..., None] + tint, 0, 255).astype(np.uint8)


def recompressed(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).resize((128, 128)).save(file, "JPEG", quality=60)
    return np.asarray(Image.open(file).resize((256, 256)))


def fingerprints(images):
    return np.array([fingerprint(image) for image in images])


@pytest.mark.parametrize("shape", [(32, 32), (4, 256), (296, 220, 3), (16, 64, 3)])
def test_fingerprints_have_one_length(shape):
    result = fingerprint(np.full(shape, 90, np.uint8))
    assert (result.shape, result.dtype) == ((FINGERPRINT_LENGTH,), np.uint8)


def test_a_gray_image_equals_itself_saved_as_rgb():
    gray = scene(0)[..., 0]
    assert np.array_equal(fingerprint(gray), fingerprint(np.dstack([gray] * 3)))


def test_smaller_recompressed_copies_are_found():
    originals = [scene(seed) for seed in range(150)]
    first, second = fingerprints(originals), fingerprints(map(recompressed, originals))
    assert duplicate_pairs(np.vstack([first, second])).tolist() == [[i, 150 + i] for i in range(150)]
    assert duplicate_pairs(first, second[::-1]).tolist() == [[i, 149 - i] for i in range(150)]


def test_a_copy_shrunk_to_an_icon_is_found_but_two_icons_must_agree_in_detail():
    grain = np.random.default_rng(0).normal(0, 12, (64, 64, 1))
    smooth = cv2.resize(scene(0), (64, 64)) * 0.4 + 60
    tile, sibling = (smooth + grain).astype(np.uint8), smooth.astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(tile).resize((32, 32)).save(file, "JPEG", quality=60)
    copy = np.asarray(Image.open(file))
    assert len(duplicate_pairs(np.array([fingerprint(tile, 64), fingerprint(copy, 32)]))) == 1
    assert len(duplicate_pairs(np.array([fingerprint(tile, 32), fingerprint(sibling, 32)]))) == 0


def test_sets_take_the_number_of_their_first_image():
    images = [scene(0), scene(1), recompressed(scene(0)), scene(2), scene(1), recompressed(scene(0))]
    assert duplicate_sets(fingerprints(images)).tolist() == [0, 1, 0, 3, 1, 0]


def test_faint_textures_are_not_copies():
    tiles = np.random.default_rng(0).normal(100, 1.5, (40, 64, 64)).astype(np.uint8)
    assert len(duplicate_pairs(fingerprints(tiles))) == 0


def test_blank_images_of_different_shades_are_not_copies():
    blanks = [np.full((32, 32), shade, np.uint8) for shade in (100, 101, 100)]
    assert duplicate_sets(fingerprints(blanks)).tolist() == [0, 1, 0]


def test_similar_objects_on_white_are_not_copies():
    discs = [
        cv2.circle(np.full((256, 256, 3), 255, np.uint8), (128, 128), radius, colour, -1)
        for radius in (20, 21, 22)
        for colour in [(200, 40, 40), (40, 120, 40)]
    ]
    assert len(duplicate_pairs(fingerprints(discs))) == 0


def test_frames_that_differ_by_a_small_defect_are_not_copies():
    frames = [scene(0) for _ in range(9)]
    for number, frame in enumerate(frames[1:], 1):
        frame[25 * number : 25 * number + 7, 100:107] ^= 128
    assert len(duplicate_pairs(fingerprints(frames))) == 0


def test_thousands_of_blank_images_give_one_pair_each():
    blanks = np.tile(fingerprint(np.zeros((32, 32), np.uint8)), (5000, 1))
    assert len(duplicate_pairs(blanks)) == 4999
    assert len(duplicate_pairs(blanks, blanks)) == 5000
    assert not duplicate_sets(blanks).any()


def test_thousands_of_near_copies_form_one_set_in_little_memory():
    noise = np.random.default_rng(0).integers(0, 2, (6000, FINGERPRINT_LENGTH), np.uint8)
    frames = fingerprint(scene(0) // 2) + noise
    tracemalloc.start()
    sets = duplicate_sets(frames)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not sets.any()
    assert peak < 50e6


def test_sets_of_none_or_one():
    one = fingerprints([scene(0)])
    assert duplicate_sets(one[:0]).tolist() == []
    assert duplicate_sets(one).tolist() == [0]
    for first, second in [(one, one[:0]), (one[:0], one), (one, one // 4)]:
        assert duplicate_pairs(first, second).shape == (0, 2)

import cv2
import numpy as np

from featcomb_app.duplicates.fingerprints import fingerprint
from featcomb_app.duplicates.search import find_matches, find_near_duplicates
from tests.duplicates.shots import as_pixels, fingerprints, noisy, recompressed, scene


def copies(images):
    return find_near_duplicates(fingerprints(images)).copies.tolist()


def test_smaller_recompressed_copies_are_found():
    originals = [scene(seed, 256, 256) for seed in range(12)]
    smaller = [recompressed(image) for image in originals]
    assert copies(originals + smaller) == [*range(12)] * 2
    matches = find_matches(fingerprints(smaller), fingerprints(originals[::-1]))
    assert matches.row.tolist() == [*range(12)][::-1]
    assert matches.is_copy.all()


def test_a_copy_shrunk_to_an_icon_is_found_but_two_icons_must_agree_in_detail():
    smooth = cv2.GaussianBlur(scene(0, 64, 64)[..., 0], (0, 0), 4) * 0.4 + 60
    tile = noisy(smooth, 0, 12)
    pairs = [
        [fingerprint(tile, 64), fingerprint(recompressed(tile, 30), 32)],
        [fingerprint(tile, 32), fingerprint(as_pixels(smooth), 32)],
    ]
    assert [find_near_duplicates(np.array(pair)).copies.tolist() for pair in pairs] == [[0, 0], [0, 1]]


def test_sets_take_the_number_of_their_first_image():
    a, b, c = (scene(seed, 256, 256) for seed in range(3))
    assert copies([a, b, recompressed(a), c, b, recompressed(a)]) == [0, 1, 0, 3, 1, 0]


def test_blank_images_of_different_shades_are_not_copies():
    assert copies(np.full((32, 32), shade, np.uint8) for shade in (100, 101, 100)) == [0, 1, 0]


def test_similar_objects_on_white_are_not_copies():
    discs = [
        cv2.circle(np.full((256, 256, 3), 255, np.uint8), (128, 128), radius, colour, -1)
        for radius in (20, 21, 22)
        for colour in [(200, 40, 40), (40, 120, 40)]
    ]
    assert copies(discs) == [*range(6)]


def test_frames_that_differ_by_a_small_defect_are_not_copies():
    frames = [scene(0, 256, 256) for _ in range(4)]
    for number, frame in enumerate(frames[1:], 1):
        frame[50 * number : 50 * number + 7, 100:107] = 255 * (frame[50 * number, 100, 1] < 128)
    assert copies(frames) == [*range(4)]


def test_under_a_fixed_camera_only_equal_frames_are_copies():
    part = scene(0)
    frames = fingerprints(noisy(part, seed, 2) for seed in range(31))
    duplicates = find_near_duplicates(frames[[*range(30), 7]])
    assert duplicates.copies.tolist() == duplicates.groups.tolist() == [*range(30), 7]
    matches = find_matches(frames[[30, 7]], frames[:30])
    assert (matches.row.tolist(), matches.is_copy.tolist()) == ([-1, 7], [False, True])


def test_thousands_of_equal_images_are_one_set():
    blanks = np.tile(fingerprint(np.zeros((32, 32), np.uint8)), (5000, 1))
    assert not find_near_duplicates(blanks).copies.any()
    assert not find_matches(blanks, blanks).row.any()

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from featcomb_app.duplicates.fingerprints import FINGERPRINT_LENGTH
from featcomb_app.duplicates.grouping import group_images
from featcomb_app.duplicates.groups import first_alike
from featcomb_app.duplicates.search import Duplicates, find_matches, find_near_duplicates
from tests.duplicates.shots import as_pixels, fingerprints, moved, noisy, scene
from tests.pictures import TEXTURES, arrow, texture

CHANGES = {
    "mirrored": lambda image: image[:, ::-1],
    "quarter turn": np.rot90,
    "small turn": lambda image: moved(image, 8),
    "large turn, white corners": lambda image: moved(image, 145, fill=255),
    "turn in a larger frame": lambda image: np.asarray(Image.fromarray(image).rotate(25, expand=True)),
    "letterbox": lambda image: np.pad(image, ((20, 20), (0, 0), (0, 0)), constant_values=114),
    "stretched": lambda image: cv2.resize(image, (128, 128)),
    "shifted": lambda image: moved(image, across=0.08, down=-0.05),
    "cropped": lambda image: image[:100, 25:],
    "darker": lambda image: as_pixels(120 * (image / 255) ** 1.4),
    "side light": lambda image: as_pixels(image * np.linspace(0.7, 1.1, image.shape[1])[:, None]),
    "recoloured": lambda image: as_pixels(image * [1.2, 1, 0.6]),
    "soft and noisy": lambda image: noisy(cv2.GaussianBlur(image, (0, 0), 1) * 0.8, 0, 8),
    "several": lambda image: noisy(moved(as_pixels(image[10:, :-15][::-1] * 0.8), -11), 0),
}


@pytest.fixture(scope="module")
def scenes():
    return [scene(seed) for seed in range(40)]


@pytest.mark.parametrize("change", CHANGES)
def test_changed_copies_are_near_duplicates_but_are_not_copies(scenes, change):
    originals, changed = fingerprints(scenes), fingerprints(map(CHANGES[change], scenes[:8]))
    duplicates = find_near_duplicates(np.vstack([originals, changed]))
    assert duplicates.groups.tolist() == [*range(40), *range(8)]
    matches = find_matches(changed, originals)
    assert matches.row.tolist() == [*range(8)]
    if change != "stretched":
        assert duplicates.copies.tolist() == [*range(48)]
        assert not matches.is_copy.any()
    assert find_matches(originals[:16], changed).row.tolist() == [*range(8)] + [-1] * 8


def test_all_shots_of_a_scene_form_one_group(scenes):
    shots = fingerprints(change(image) for image in scenes[:5] for change in CHANGES.values())
    assert np.array_equal(
        find_near_duplicates(shots).groups, np.repeat(np.arange(5) * len(CHANGES), len(CHANGES))
    )


def test_frames_of_a_burst_form_one_group(scenes):
    frames = [
        noisy(moved(image, at / 2, 1.3, at / 60), at + 5) for image in scenes[:6] for at in range(-5, 5)
    ]
    assert np.array_equal(
        find_near_duplicates(fingerprints(frames)).groups, np.repeat(np.arange(0, 60, 10), 10)
    )


def test_mirrored_noise_is_paired():
    noise = np.random.default_rng(0).integers(0, 256, (30, 48, 48), np.uint8)
    assert find_near_duplicates(fingerprints([*noise, *noise[..., ::-1]])).groups.tolist() == [*range(30)] * 2


def part_on_a_bench(seed):
    image, (top, left) = scene(0), np.random.default_rng(seed).integers(35, 45, 2)
    image[top : top + 40, left : left + 60] = scene(seed + 1, 40, 60)
    return noisy(image, seed, 2)


def drawing(seed):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, (3, 4, 60)[seed % 3], endpoint=False) + random.uniform(0, 7)
    corners = random.uniform(50, 78, 2) + random.uniform(20, 40) * np.c_[np.cos(angles), np.sin(angles)]
    return cv2.fillPoly(
        np.full((128, 128), 255, np.uint8), [corners.astype(np.int32)], int(random.integers(150))
    )


LOOKALIKES = {
    "parts under one camera": part_on_a_bench,
    "textures": lambda seed: texture(TEXTURES[seed % 3], seed),
    "arrows": lambda seed: arrow(("left", "right")[seed % 2], seed),
    "drawings": drawing,
    "near-blank frames": lambda seed: noisy(np.full((64, 64), 100), seed, 1.5),
    "faint frames with the same filled corners": lambda seed: moved(
        noisy(np.full((96, 96), 150), seed, 2), 20
    ),
}


@pytest.mark.parametrize("count", [12, 60])
@pytest.mark.parametrize("kind", LOOKALIKES)
def test_images_that_only_look_alike_are_not_near_duplicates(kind, count):
    images = fingerprints(map(LOOKALIKES[kind], range(count + 6)))
    assert find_near_duplicates(images[:count]).groups.tolist() == [*range(count)]
    assert find_matches(images[count:], images[:count]).row.tolist() == [-1] * 6


def test_a_mirrored_frame_is_found_under_a_fixed_camera():
    parts = [part_on_a_bench(seed) for seed in range(20)]
    assert find_near_duplicates(fingerprints([*parts, parts[3][:, ::-1]])).groups.tolist() == [*range(20), 3]


def test_a_new_image_gets_the_same_answer_alone(scenes):
    known, new = fingerprints(scenes[:30]), fingerprints([scenes[4], moved(scenes[9], 5), scenes[35]])
    assert [find_matches(one[None], known).row[0] for one in new] == [4, 9, -1]
    assert find_matches(new, known).is_copy.tolist() == [True, False, False]


def test_a_large_set_is_searched_in_little_memory_whatever_the_order_and_the_threads():
    random = np.random.default_rng(0)
    tiles = [cv2.resize(tile, (48, 48)) for tile in random.integers(0, 256, (1300, 16, 16), np.uint8)]
    images = fingerprints([*tiles, *(np.rot90(tile) for tile in tiles[:100])])
    truth, order = np.arange(1400) % 1300, random.permutation(1400)
    with ThreadPoolExecutor(2) as pool:
        assert np.array_equal(find_near_duplicates(images[order], pool.map).groups, first_alike(truth[order]))
    tracemalloc.start()
    groups = find_near_duplicates(images).groups
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(groups, truth)
    assert peak < 50e6


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 12), st.integers(0, 3), st.sampled_from([1, 2, 256]))
def test_any_bytes_give_groups_that_hold_their_copies(count, known, levels):
    """Fingerprints come from model files too."""
    rows = np.random.default_rng(count).integers(0, levels, (count, FINGERPRINT_LENGTH), np.uint8)
    copies, groups = find_near_duplicates(rows)
    assert np.array_equal(groups[copies], groups)
    assert (groups <= copies).all() and (copies <= np.arange(count)).all()
    matches = find_matches(rows, rows[:known])
    assert matches.is_copy[:known].all() and (matches.row < known).all()


def test_a_group_fills_a_class_only_if_it_is_large_and_most_of_it():
    sizes = [12, 3, 6, 4, 12, 20, 5, 2]
    groups, labels = np.repeat(np.arange(8), sizes), np.repeat([0, 0, 1, 1, 2, 2, 3, 4], sizes)
    found, rows = Duplicates(np.arange(len(groups)), first_alike(groups)), range(len(groups))
    grouping = group_images(found, rows, [None] * len(groups), labels)
    assert np.unique(groups[grouping.is_fixed_camera]).tolist() == [0, 5, 6]
    assert len(set(grouping.groups)) == 5 + 12 + 20 + 5
    # While most of a folder has no label, one burst may well be all that a class has so far.
    assert not group_images(found, rows, [None] * len(groups), labels, unseen=50).is_fixed_camera.any()

import numpy as np
import pytest

from extractors.cells import shrink
from featcomb_app.training.finding import learn_normal
from tests.parts import key, look, miss, photos, spotted, surface


def test_a_held_part_that_lacks_its_hole_is_unlike_the_rest():
    found = learn_normal(photos([key(seed) for seed in range(10)]))
    seen = look(found.finder, key(50, hole=False))
    assert found.finder.settings.box is None
    assert max(look(found.finder, key(seed)).score for seed in range(20, 30)) < 4 < seen.score
    assert np.allclose(seen.peak, (64 / 128, 38 / 128), atol=0.08)
    assert found.suspects == ()


def test_a_part_at_any_angle_is_aligned_and_its_map_is_turned_back():
    found = learn_normal(photos([key(seed, loose=True) for seed in range(12)]))
    found.finder.check()
    assert found.finder.settings.box is not None
    for seed in range(50, 54):
        good, bad = key(seed, loose=True), key(seed, loose=True, hole=False)
        hole, seen = good > bad + 60.0, look(found.finder, bad)
        assert look(found.finder, good).score < 4 < seen.score
        assert miss(seen.peak, hole) < 6
        assert miss((np.argwhere(seen.map == seen.map.max())[0] + 0.5) / seen.map.shape, hole) < 8


def test_bad_images_hidden_among_good_surfaces_are_named_and_not_learnt():
    images = [surface(seed) for seed in range(14)]
    images[3], images[9] = spotted(images[3], 3)[0], spotted(images[9], 9)[0]
    found = learn_normal(photos(images))
    flawed, mask = spotted(surface(50), 50)
    assert found.suspects == (3, 9)
    assert look(found.finder, flawed).score > 2 * np.delete(found.scores, [3, 9]).max()
    assert miss(look(found.finder, flawed).peak, mask) < 2


def test_a_network_is_kept_where_only_it_sees_the_real_defects():
    def patches(pixels):
        """It reads a mark in the lowest bit."""
        noise = np.random.default_rng(int(pixels.sum())).normal(0, 0.05, (6, 8, 40))
        return (shrink(np.float32(pixels & 1), 16)[..., None] > 0.9) + noise

    def marked(seed):
        pixels = surface(seed) & 254
        pixels[32:48, 64:80] |= 1
        return pixels

    good = [surface(seed) & 254 for seed in range(10)]
    found = learn_normal(photos(good, [marked(seed) for seed in range(20, 24)]), patches)
    found.finder.check()
    assert found.finder.needs_network
    assert found.scores[10:].min() > found.scores[:10].max()
    with pytest.raises(ValueError, match="network"):
        look(found.finder, good[0])


def test_blank_images_of_one_group_give_a_finder_that_works():
    found = learn_normal(photos([np.zeros((20, 30), np.uint8)] * 10, groups=np.zeros(10, int)))
    found.finder.check()
    assert look(found.finder, surface(0)).score > found.scores.max() + 4

import numpy as np
import pytest

from featcomb_app.inspection.cells import shrink
from featcomb_app.inspection.good_only import fit_good_only
from tests.parts import key, locate, miss, spotted, surface, training_images

pytestmark = pytest.mark.usefixtures("one_thread")


def test_a_held_part_that_lacks_its_hole_is_unlike_the_rest():
    found = fit_good_only(training_images([key(seed) for seed in range(10)]))
    seen = locate(found.ensemble, key(50, hole=False))
    assert found.ensemble.settings.box is None
    assert max(locate(found.ensemble, key(seed)).peak.score for seed in range(20, 30)) < 4 < seen.peak.score
    assert np.allclose((seen.peak.down, seen.peak.across), (64 / 128, 38 / 128), atol=0.08)
    assert found.suspects == ()


def test_a_part_at_any_angle_is_aligned_and_its_heatmap_is_turned_back():
    found = fit_good_only(training_images([key(seed, loose=True) for seed in range(12)]))
    found.ensemble.check()
    assert found.ensemble.settings.box is not None
    for seed in range(50, 54):
        good, bad = key(seed, loose=True), key(seed, loose=True, hole=False)
        hole, seen = good > bad + 60.0, locate(found.ensemble, bad)
        assert locate(found.ensemble, good).peak.score < 4 < seen.peak.score
        assert miss(seen.peak, hole) < 6
        down, across = (np.argwhere(seen.scores == seen.scores.max())[0] + 0.5) / seen.scores.shape
        assert miss(seen.peak._replace(down=down, across=across), hole) < 8


def test_bad_images_hidden_among_good_surfaces_are_named_and_not_learned():
    images = [surface(seed) for seed in range(14)]
    images[3], images[9] = spotted(images[3], 3)[0], spotted(images[9], 9)[0]
    found = fit_good_only(training_images(images))
    defects, mask = spotted(surface(50), 50)
    assert found.suspects == (3, 9)
    assert locate(found.ensemble, defects).peak.score > 2 * np.delete(found.scores, [3, 9]).max()
    assert miss(locate(found.ensemble, defects).peak, mask) < 2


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
    found = fit_good_only(training_images(good, [marked(seed) for seed in range(20, 24)], patches=patches))
    found.ensemble.check()
    assert found.ensemble.needs_network
    assert found.scores[10:].min() > found.scores[:10].max()
    with pytest.raises(ValueError, match="network"):
        locate(found.ensemble, good[0])


def test_blank_images_of_one_group_give_a_localiser_that_works():
    found = fit_good_only(training_images([np.zeros((20, 30), np.uint8)] * 10, groups=np.zeros(10, int)))
    found.ensemble.check()
    assert locate(found.ensemble, surface(0)).peak.score > found.scores.max() + 4

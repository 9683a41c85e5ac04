from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from featcomb_app.features.disturbances import Disturbance
from featcomb_app.training.finding import is_worth_learning, learn_defects
from tests.parts import look, miss, photos, spotted, surface
from tests.pictures import photo_like

GOOD = [surface(seed, (96, 112 + 8 * (seed % 3))) for seed in range(12)]
BAD, MASKS = zip(*(spotted(surface(seed), seed) for seed in range(20, 28)), strict=True)


@pytest.fixture(scope="module")
def finding():
    return learn_defects(photos(GOOD, BAD, MASKS))


@pytest.mark.parametrize("masks", [None, (*MASKS[:3], *[None] * 5)], ids=["none", "some"])
def test_defects_are_found_without_every_mask(masks):
    found = learn_defects(photos(GOOD, BAD, masks))
    assert found.scores[12:].min() > found.scores[:12].max()
    assert max(map(miss, found.peaks[12:], MASKS)) < 2


def test_held_out_scores_set_a_bar_that_holds_under_drift(finding):
    bar = (finding.scores[:12].max() + finding.scores[12:].min()) / 2
    for seed, kind in enumerate(["blur", "noise", "recompression", "exposure"], 50):
        good, (bad, mask) = surface(seed), spotted(surface(seed), seed)
        sound, flawed = (look(finding.finder, Disturbance((kind,), seed).apply(one)) for one in (good, bad))
        assert sound.score < bar < flawed.score
        assert miss(flawed.peak, mask) < 2


def test_scores_come_from_the_blind_finders(finding):
    assert look(finding.blind(13), BAD[1]).score == finding.scores[13]
    assert look(finding.finder, BAD[1]).score != finding.scores[13]


def test_the_number_of_threads_changes_nothing(finding):
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(learn_defects(photos(GOOD, BAD, MASKS, mapper=pool.map)).scores, finding.scores)


def test_copies_in_one_group_do_not_flatter_labels_that_mean_nothing():
    images = [surface(seed // 3) for seed in range(48)]
    found = learn_defects(photos(images[:24], images[24:], groups=np.arange(48) // 3))
    assert (found.scores[24:, None] > found.scores[:24]).mean() < 0.8


def test_cluttered_photographs_get_a_finder_only_if_their_flaws_are_plain():
    scenes = [photo_like(96, 96, seed)[..., 0] for seed in range(32)]
    marked = [np.where(spotted(one, seed)[1], np.uint8(0), one) for seed, one in enumerate(scenes[16:])]
    assert not is_worth_learning(photos(scenes[:16], scenes[16:]))
    assert is_worth_learning(photos(scenes[:16], marked))
    assert is_worth_learning(photos(GOOD[:6], GOOD[6:]))


def test_a_flaw_ten_pixels_wide_is_found_in_a_long_strip(finding):
    strip, mask = spotted(surface(60, (256, 4096)), 60)
    seen = look(finding.finder, strip)
    assert seen.map.shape == (32, 512)
    assert miss(seen.peak, mask) < 2


def test_a_flaw_in_one_band_of_many_is_found():
    def bands(seed):
        return np.dstack([surface(seed)] * 6)

    bad = [np.dstack([bands(seed)[..., :5], spotted(surface(seed), seed)[0]]) for seed in range(20, 28)]
    found = learn_defects(photos([bands(seed) for seed in range(7)] + [surface(7)], bad))
    assert found.scores[8:].min() > found.scores[:8].max()

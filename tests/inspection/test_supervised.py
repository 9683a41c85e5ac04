from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from featcomb_app.features.augmentation import Augmentation
from featcomb_app.inspection.supervised import fit_supervised, is_worth_learning
from tests.parts import locate, miss, spotted, surface, training_images
from tests.pictures import photo_like

pytestmark = pytest.mark.usefixtures("one_thread")

GOOD = [surface(seed, (96, 112 + 8 * (seed % 3))) for seed in range(12)]
BAD, MASKS = zip(*(spotted(surface(seed), seed) for seed in range(20, 28)), strict=True)


@pytest.fixture(scope="module")
def fit():
    return fit_supervised(training_images(GOOD, BAD, MASKS))


@pytest.mark.parametrize("masks", [None, (*MASKS[:3], *[None] * 5)], ids=["none", "some"])
def test_defects_are_found_without_every_mask(masks):
    found = fit_supervised(training_images(GOOD, BAD, masks))
    assert found.scores[12:].min() > found.scores[:12].max()
    assert max(map(miss, found.peaks[12:], MASKS)) < 2


def test_held_out_scores_set_a_threshold_that_holds_under_drift(fit):
    threshold = (fit.scores[:12].max() + fit.scores[12:].min()) / 2
    for seed, kind in enumerate(["blur", "noise", "recompression", "exposure"], 50):
        good, (bad, mask) = surface(seed), spotted(surface(seed), seed)
        plain, defects = (locate(fit.ensemble, Augmentation((kind,), seed).apply(one)) for one in (good, bad))
        assert plain.peak.score < threshold < defects.peak.score
        assert miss(defects.peak, mask) < 2


def test_scores_come_from_the_out_of_fold_ensembles(fit):
    assert locate(fit.out_of_fold[13], BAD[1]).peak.score == fit.scores[13]
    assert locate(fit.ensemble, BAD[1]).peak.score != fit.scores[13]


def test_the_number_of_threads_changes_nothing(fit):
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(
            fit_supervised(training_images(GOOD, BAD, MASKS, mapper=pool.map)).scores, fit.scores
        )


def test_copies_in_one_group_do_not_inflate_the_score_of_chance_labels():
    """Over these 320 surfaces, chance is an AUROC of 0.5 give or take 0.04. Without the groups it is 0.65."""
    areas = []
    for order in np.random.default_rng(0).permutation(320).reshape(2, -1):
        surfaces = [surface(seed, (96, 96)) for seed in order.repeat(2)]
        fit = fit_supervised(
            training_images(surfaces[:160], surfaces[160:], groups=order.repeat(2)), as_trial=True
        )
        assert all(fit.out_of_fold[row] is fit.out_of_fold[row + 1] for row in range(0, 320, 2))
        areas.append((fit.scores[160:, None] > fit.scores[:160]).mean())
    assert np.mean(areas) < 0.58


def test_cluttered_photographs_get_a_localiser_only_if_their_defects_are_plain():
    scenes = [photo_like(96, 96, seed)[..., 0] for seed in range(32)]
    marked = [np.where(spotted(one, seed)[1], np.uint8(0), one) for seed, one in enumerate(scenes[16:])]
    assert not is_worth_learning(training_images(scenes[:16], scenes[16:]))
    assert is_worth_learning(training_images(scenes[:16], marked))
    assert is_worth_learning(training_images(GOOD[:6], GOOD[6:]))


def test_a_defect_ten_pixels_wide_is_found_in_a_long_strip(fit):
    strip, mask = spotted(surface(60, (256, 4096)), 60)
    seen = locate(fit.ensemble, strip)
    assert seen.scores.shape == (32, 512)
    assert miss(seen.peak, mask) < 2


def test_a_defect_in_one_band_of_many_is_found():
    def bands(seed):
        return np.dstack([surface(seed)] * 6)

    bad = [np.dstack([bands(seed)[..., :5], spotted(surface(seed), seed)[0]]) for seed in range(20, 28)]
    found = fit_supervised(training_images([bands(seed) for seed in range(7)] + [surface(7)], bad))
    assert found.scores[8:].min() > found.scores[:8].max()

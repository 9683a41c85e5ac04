import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from featcomb_app.inspection.thresholds import ScoredImages
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.learning.targets.metrics import average_precisions
from featcomb_app.learning.targets.number import NumberTarget
from featcomb_app.learning.targets.tags import TagTarget

ROWS = np.arange(2000)
RANDOM = np.random.default_rng(0)
TARGETS = [
    ClassTarget(ROWS % 3, ROWS, 3),
    TagTarget.of(
        np.where(RANDOM.random((2000, 2)) < 0.1, np.nan, RANDOM.random((2000, 2)) < (0.5, 0.05)), ROWS
    ),
    NumberTarget.of(RANDOM.normal(size=2000), ROWS),
]


@pytest.mark.parametrize("target", TARGETS, ids=type)
def test_the_gradient_is_that_of_the_loss(target):
    noise = np.random.default_rng(1).normal(size=target.encoded.shape).astype(np.float32)
    scores = 0.5 * target.encoded + 0.5 * noise
    slope = (target.score(scores + 0.02 * noise).loss - target.score(scores - 0.02 * noise).loss) / 0.04
    assert np.vdot(target.loss_and_gradient(scores)[1], noise) == pytest.approx(slope, rel=0.1)


def test_tags_recover_known_probabilities_however_rare():
    scores = np.random.default_rng(0).normal(size=(20_000, 2)).astype(np.float32)
    chances, rows = 1 / (1 + np.exp(-3 * scores + (0, 7))), np.arange(20_000)
    target = TagTarget.of(1.0 * (np.random.default_rng(1).random(scores.shape) < chances), rows)
    assert np.abs(target.calibrate(rows, scores, scores)(scores, scores) - chances).max() < 0.06


@pytest.mark.parametrize("skewed", [False, True])
def test_intervals_cover_new_values_and_widen_where_errors_grow(skewed):
    random = np.random.default_rng(0)
    truth, similarity = random.normal(size=4000), random.random((4000, 1))
    labels = truth + random.normal(size=4000) * (0.5 - 0.4 * similarity[:, 0])
    labels = np.exp(labels) if skewed else labels
    calibration = NumberTarget.of(labels[:2000], ROWS).calibrate(ROWS, truth[:2000, None], similarity[:2000])
    _, low, high = calibration(truth[2000:, None], similarity[2000:]).T
    assert np.mean((low <= labels[2000:]) & (labels[2000:] <= high)) == pytest.approx(0.9, abs=0.025)
    far, near = np.diff(calibration(np.zeros((2, 1)), np.array([[0.1], [0.9]]))[:, 1:])[:, 0]
    assert far > 1.5 * near and (low.min() >= 0) == skewed


@given(st.integers(0, 999), st.integers(2, 50))
def test_areas_match_scikit_learn_despite_ties(seed, levels):
    random = np.random.default_rng(seed)
    marks, scores = (
        np.r_[True, False, random.random(40) < 0.3],
        random.integers(levels, size=42).astype(float),
    )
    assert average_precisions(1.0 * marks[:, None], scores[:, None])[0] == pytest.approx(
        average_precision_score(marks, scores)
    )
    assert ScoredImages(scores, marks, ROWS[:42]).auroc() == pytest.approx(roc_auc_score(marks, scores))


@pytest.mark.parametrize("count", [15, 49, 300])
def test_a_threshold_keeps_its_rate_on_new_images(count):
    random, is_bad = np.random.default_rng(0), np.arange(2 * count) >= count
    rates = []
    for _ in range(300):
        scored = ScoredImages(
            random.gumbel(size=2 * count) * np.where(is_bad, -1, 1), is_bad, np.arange(2 * count)
        )
        thresholds = np.array([scored.threshold_for(rejected=0.02), -scored.threshold_for(missed=0.02)])
        rates.append(1 - np.exp(-np.exp(-thresholds)))
    assert np.mean(rates, axis=0) == pytest.approx([0.02, 0.02], abs=0.012)

import numpy as np
import pytest

from featcomb_app.inspection.fusion import ScoreFusion
from featcomb_app.inspection.thresholds import ScoredImages, odds_against_good
from featcomb_app.learning.solvers.logistic import softmax


def test_two_scores_that_err_apart_beat_either_and_keep_the_defects_in_proportion():
    random, labels = np.random.default_rng(0), np.arange(3000) % 3
    probabilities = softmax(np.eye(3)[labels] + random.normal(size=(3000, 3)))
    peaks, is_bad = (labels > 0) + random.normal(size=3000), labels > 0
    fused = ScoreFusion.fit(probabilities, peaks, is_bad, 0)(probabilities, peaks, 0)
    alone, by_peak, both = (
        ScoredImages(scores, is_bad, labels).auroc()
        for scores in (odds_against_good(probabilities, 0), peaks, odds_against_good(fused, 0))
    )
    assert both > max(alone, by_peak) + 0.04 and fused[:, 0].mean() == pytest.approx(1 / 3, abs=0.02)
    np.testing.assert_allclose(fused[:, 1] / fused[:, 2], probabilities[:, 1] / probabilities[:, 2])

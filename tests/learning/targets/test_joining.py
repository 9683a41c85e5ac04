import numpy as np
import pytest

from featcomb_app.learning.targets.joining import Joining
from featcomb_app.learning.targets.operating_point import Scored, not_good_scores
from featcomb_app.learning.targets.softmax import softmax


def test_two_clues_that_err_apart_beat_either_and_keep_the_defects_in_proportion():
    random, labels = np.random.default_rng(0), np.arange(3000) % 3
    probabilities = softmax(np.eye(3)[labels] + random.normal(size=(3000, 3)))
    peaks, is_bad = (labels > 0) + random.normal(size=3000), labels > 0
    joined = Joining.fit(probabilities, peaks, is_bad, 0)(probabilities, peaks, 0)
    alone, by_peak, both = (
        Scored(scores, is_bad, labels).auroc()
        for scores in (not_good_scores(probabilities, 0), peaks, not_good_scores(joined, 0))
    )
    assert both > max(alone, by_peak) + 0.04 and joined[:, 0].mean() == pytest.approx(1 / 3, abs=0.02)
    np.testing.assert_allclose(joined[:, 1] / joined[:, 2], probabilities[:, 1] / probabilities[:, 2])

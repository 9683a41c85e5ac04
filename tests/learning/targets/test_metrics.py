import numpy as np
import pytest
from scipy.stats import binomtest

from featcomb_app.learning.targets import metrics


def test_the_interval_is_wilsons_and_a_group_is_one_trial():
    expected = tuple(binomtest(16, 20).proportion_ci(method="wilson"))
    assert metrics.accuracy_interval(0.8, np.full(20, 1 / 20), np.arange(20)) == pytest.approx(
        expected, abs=1e-4
    )
    assert metrics.accuracy_interval(0.8, np.full(100, 0.01), np.arange(100) // 5) == pytest.approx(
        expected, abs=1e-4
    )


def test_figures_worked_by_hand():
    confidences, correct = np.array([0.55, 0.55, 0.97, 0.97]), np.array([True, False, True, True])
    assert metrics.calibration_error(confidences, correct) == pytest.approx(0.04)
    rows = {
        row.confidence: (row.kept, row.accuracy)
        for row in metrics.thresholds(confidences, correct, np.ones(4, bool))
    }
    assert (rows[0.5], rows[0.9], rows[0.99]) == ((1, 0.75), (0.5, 1), (0, None))
    assert metrics.mean_class_accuracy(np.array([0, 0, 0, 2]), np.array([0, 0, 0, 1])) == 0.5

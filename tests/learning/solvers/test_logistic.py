import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from featcomb_app.learning.solvers.logistic import fit_logistic


def test_binary_problems_match_scikit_learn():
    random = np.random.default_rng(0)
    terms, weights = random.normal(size=(4, 3, 1, 200)).astype(np.float32), random.uniform(0, 2, (4, 200))
    is_positive = terms[:, 0] - 2 * terms[:, 1] + random.logistic(size=(4, 1, 200)) > 0
    found = fit_logistic(terms, is_positive * 1.0, weights, start=0, lowest=-np.inf, prior_precision=2)
    for own, labels, counts, parameters in zip(terms, is_positive, weights, found, strict=True):
        reference = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(
            own[:, 0].T, labels[0], counts
        )
        np.testing.assert_allclose(parameters, reference.coef_[0], atol=5e-3)


@pytest.mark.parametrize(("sharpness", "start", "expected"), [(7, 1, 7), (7, 500, 7), (-7, 4, 0.001)])
def test_a_softmax_recovers_its_sharpness_from_any_start_within_its_bound(sharpness, start, expected):
    random = np.random.default_rng(0)
    scores = random.normal(0, 0.3, (5, 6000)).astype(np.float32)
    targets = np.eye(5)[(sharpness * scores + random.gumbel(size=scores.shape)).argmax(axis=0)].T
    found = fit_logistic(
        scores[None, None], targets[None], np.ones((1, 6000)), start=start, lowest=0.001, prior_precision=1e-4
    )
    assert found.item() == pytest.approx(expected, rel=0.05)

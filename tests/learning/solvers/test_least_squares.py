import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from featcomb_app.learning.solvers.cholesky import invert_factor
from featcomb_app.learning.solvers.landmarks import JITTER, LandmarkLeastSquares
from featcomb_app.learning.solvers.least_squares import OFFSET, RIDGE, LeastSquares, fit_least_squares
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.learning.targets.tags import TagTarget

POINTS = np.random.default_rng(0).normal(size=(30, 6))
KERNEL = np.exp(-cdist(POINTS, POINTS, "sqeuclidean") / 12).astype(np.float32)
GROUPS = np.array([0, 0, 0, 1, 1, 2, 2, *range(3, 25), 0])
TARGET = ClassTarget(np.arange(30) % 3, GROUPS, 3)
TARGETS = TARGET.encoded


def test_held_out_scores_equal_refitting_without_the_group():
    held_out = LeastSquares(KERNEL.copy(), TARGET).held_out
    for group in np.unique(GROUPS):
        rest = group != GROUPS
        ridge = KernelRidge(alpha=RIDGE, kernel="precomputed").fit(
            KERNEL[rest][:, rest] + OFFSET, TARGETS[rest]
        )
        np.testing.assert_allclose(held_out[~rest], ridge.predict(KERNEL[~rest][:, rest] + OFFSET), atol=1e-3)


def test_the_kernel_gradient_matches_finite_differences():
    random = np.random.default_rng(1)
    pull, direction = (
        random.normal(size=(30, 3)).astype(np.float32),
        np.exp(-cdist(POINTS, POINTS)).astype(np.float32),
    )

    def fit(step):
        return LeastSquares(KERNEL + np.float32(step) * direction, TARGET)

    slope = np.vdot(fit(0.102).held_out - fit(0.098).held_out, pull) / 0.004
    assert np.vdot(fit(0.1).kernel_gradient(pull), direction) == pytest.approx(slope, rel=0.02)


def test_an_indefinite_kernel_gets_a_larger_ridge():
    matrix = np.array([[1, 1.5], [1.5, 1]], np.float32)
    root = invert_factor(matrix.copy(), 0.01)
    np.testing.assert_allclose(np.linalg.inv(root.T @ root), matrix + 0.64 * np.eye(2), atol=1e-5)


def test_landmarks_minimise_their_objective():
    among, rows = KERNEL[:12, :12], KERNEL[:, :12]
    regression = LandmarkLeastSquares(among, 3, RIDGE)
    regression.add(rows[:11], TARGETS[:11])
    regression.add(rows[11:], TARGETS[11:])
    coefficients, bias = regression.solve()
    penalty = np.linalg.cholesky(RIDGE * (among + OFFSET + JITTER * np.eye(12))).T
    best = np.linalg.lstsq(np.vstack([rows + OFFSET, penalty]), np.vstack([TARGETS, np.zeros((12, 3))]))[0]
    np.testing.assert_allclose(rows @ coefficients + bias, (rows + OFFSET) @ best, atol=1e-4)


def test_masked_rows_are_not_fitted_but_are_scored_without_their_group():
    training_mask = np.arange(30) % 4 > 0
    fit = LeastSquares(KERNEL.copy(), TARGET, training_mask=training_mask)
    for group in np.unique(GROUPS):
        own, rest = group == GROUPS, training_mask & (group != GROUPS)
        ridge = KernelRidge(alpha=RIDGE, kernel="precomputed").fit(
            KERNEL[rest][:, rest] + OFFSET, TARGETS[rest]
        )
        np.testing.assert_allclose(fit.held_out[own], ridge.predict(KERNEL[own][:, rest] + OFFSET), atol=2e-3)


def test_an_unknown_tag_is_fitted_without_that_image():
    marks = (POINTS[:, :2] > 0).astype(np.float32)
    marks[::3, 1] = np.nan
    target, known = TagTarget.of(marks, GROUPS), np.isfinite(marks[:, 1])
    coefficients, bias, *_ = fit_least_squares(KERNEL.copy(), target, RIDGE)
    ridge = KernelRidge(alpha=RIDGE, kernel="precomputed").fit(
        KERNEL[known][:, known] + OFFSET, target.encoded[known, 1]
    )
    np.testing.assert_allclose(
        (KERNEL @ coefficients + bias)[:, 1], ridge.predict(KERNEL[:, known] + OFFSET), atol=5e-3
    )

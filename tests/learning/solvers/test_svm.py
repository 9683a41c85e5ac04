import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from featcomb_app.learning.solvers import svm
from featcomb_app.learning.solvers.svm import class_signs, fit_binary_svm, fit_svm, held_out_svm_scores


def blobs(count, class_count, seed=0):
    labels = np.arange(count) % class_count
    points = np.random.default_rng(seed).normal(size=(count, 8)) + 1.5 * np.eye(8)[labels]
    distances = cdist(points, points, "sqeuclidean")
    return np.exp(-distances / distances.mean()).astype(np.float32), labels


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(6, 150), st.sampled_from([0.01, 1.0, 1000.0]), st.integers(0, 999))
def test_scores_match_libsvm(count, cost, seed):
    kernel, labels = blobs(count, 3, seed)
    coefficients, bias = fit_svm(kernel, labels, 3, cost=cost)
    for label in range(3):
        reference = SVC(C=cost, kernel="precomputed", tol=1e-6).fit(kernel, labels == label)
        scores = kernel @ coefficients[:, label] + bias[label]
        np.testing.assert_allclose(scores, reference.decision_function(kernel), atol=0.02)
    np.testing.assert_allclose(coefficients.sum(axis=0), 0, atol=1e-8)
    assert np.abs(coefficients).max() <= cost


def test_held_out_scores_equal_refitting_without_the_fold():
    kernel, labels = blobs(90, 3)
    folds = np.arange(90) % 4
    scores = held_out_svm_scores(kernel, labels, 3, folds)
    for fold in range(4):
        kept = folds != fold
        coefficients, bias = fit_svm(kernel[kept][:, kept], labels[kept], 3)
        np.testing.assert_allclose(scores[~kept], kernel[~kept][:, kept] @ coefficients + bias, atol=0.01)


def test_absent_class_scores_minus_one_and_only_class_one():
    coefficients, bias = fit_svm(np.eye(4), np.zeros(4, dtype=int), 2)
    assert not coefficients.any()
    assert bias.tolist() == [1, -1]


@pytest.mark.parametrize("value", [0.0, 1.0])
def test_identical_images_with_different_labels_go_to_the_majority(value):
    machine = fit_binary_svm(np.full((5, 5), value), np.array([1, 1, -1, -1, -1]))
    np.testing.assert_allclose(machine.scores, -1, atol=1e-3)
    assert machine.steps < 10


def test_warm_start_reaches_the_same_solution_sooner():
    kernel, labels = blobs(200, 2)
    signs = class_signs(labels, 2)[0]
    nearby = kernel**1.01
    cold = fit_binary_svm(nearby, signs)
    warm = fit_binary_svm(nearby, signs, start=fit_binary_svm(kernel, signs).coefficients)
    np.testing.assert_allclose(warm.scores, cold.scores, atol=0.02)
    assert warm.steps < cold.steps


def test_the_step_limit_is_reported_and_leaves_scores_that_match_the_coefficients(monkeypatch, caplog):
    kernel, labels = blobs(60, 2)
    signs = class_signs(labels, 2)[0]
    assert fit_binary_svm(kernel, signs).steps > 5 and not caplog.records
    monkeypatch.setattr(svm, "_MAX_STEPS_PER_IMAGE", 0)
    monkeypatch.setattr(svm, "_LEAST_STEP_LIMIT", 5)
    machine = fit_binary_svm(kernel, signs)
    assert machine.steps == 5 and "step limit" in caplog.text
    np.testing.assert_allclose(machine.scores, kernel @ machine.coefficients + machine.bias, atol=1e-4)

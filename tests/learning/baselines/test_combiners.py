from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from featcomb_app.learning.baselines.combiners import COMBINERS
from featcomb_app.learning.selection.dominant_sets import discriminative_power

every_combiner = pytest.mark.parametrize("name", COMBINERS)


def libsvm(kernel="precomputed"):
    return OneVsRestClassifier(SVC(C=1000, kernel=kernel, tol=1e-6))


def assert_is_svm_on(name, problem, combine, kernel="precomputed"):
    expected = libsvm(kernel).fit(combine(problem.train), problem.labels)
    np.testing.assert_allclose(
        COMBINERS[name](problem), expected.decision_function(combine(problem.test)), atol=0.01
    )


def test_best_single_takes_the_strong_kernel(problem):
    assert_is_svm_on("best-single", problem, lambda kernels: kernels[2])


def test_average(problem):
    assert_is_svm_on("average", problem, lambda kernels: kernels.mean(axis=0))


def test_product(problem):
    assert_is_svm_on("product", problem, lambda kernels: kernels.prod(axis=0) ** (1 / 3))


def test_cv_weights(problem):
    split = PredefinedSplit(problem.folds)
    weights = [
        np.mean(cross_val_predict(libsvm(), kernel, problem.labels, cv=split) == problem.labels)
        for kernel in problem.train
    ]
    assert_is_svm_on("cv-weights", problem, lambda kernels: np.average(kernels, 0, weights))


def test_dominant_set_weights(problem):
    weights = [discriminative_power(kernel, problem.labels) for kernel in problem.train]
    assert_is_svm_on("dominant-set-weights", problem, lambda kernels: np.average(kernels, 0, weights))


def test_cg_boost_is_a_linear_svm_on_all_kernel_columns(problem):
    assert_is_svm_on("cg-boost", problem, np.hstack, kernel="linear")


@every_combiner
def test_learns_the_classes_and_never_predicts_an_absent_one(name, problem):
    scores = COMBINERS[name](replace(problem, class_count=4))
    assert scores.shape == (60, 4)
    assert np.mean(scores.argmax(axis=1) == np.arange(60) % 3) > 0.9
    np.testing.assert_allclose(scores[:, 3], -1, atol=1e-5)


@every_combiner
@pytest.mark.parametrize("kernel_count", [1, 2])
@pytest.mark.parametrize("folds", [[0, 1, 2], [0, 0, 0]])
def test_identical_images_one_a_class_give_finite_scores(name, kernel_count, folds, problem):
    ones = np.ones((kernel_count, 3, 3), dtype=np.float32)
    tiny = replace(problem, train=ones, test=ones, labels=np.arange(3), folds=np.array(folds))
    assert np.isfinite(COMBINERS[name](tiny)).all()

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import SVC

from featcomb_app.learning.baselines.simple_mkl import fit_mkl
from featcomb_app.learning.solvers.svm import class_signs, fit_binary_svm


@pytest.mark.parametrize("label", range(3))
@pytest.mark.parametrize("kernel_count", [2, 3])
def test_reaches_the_optimum_of_a_general_solver(problem, label, kernel_count):
    kernels = problem.train[:kernel_count]
    signs = class_signs(problem.labels, 3)[label]

    def fitted(weights):
        kernel = np.tensordot(weights, kernels, 1)
        return SVC(C=1000, kernel="precomputed", tol=1e-8).fit(kernel, signs), kernel

    def objective(weights):
        svm, kernel = fitted(weights)
        duals = svm.dual_coef_[0]
        return np.abs(duals).sum() - duals @ kernel[np.ix_(svm.support_, svm.support_)] @ duals / 2

    best = minimize(
        lambda weights: np.log(objective(weights)),
        np.full(kernel_count, 1 / kernel_count),
        bounds=[(0, 1)] * kernel_count,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        options={"eps": 1e-4},
    )
    weights, coefficients, bias = fit_mkl(kernels, signs, fit_binary_svm(kernels.mean(axis=0), signs))

    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert objective(weights) == pytest.approx(np.exp(best.fun), rel=0.01)
    svm, kernel = fitted(weights)
    np.testing.assert_allclose(kernel @ coefficients + bias, svm.decision_function(kernel), atol=0.01)

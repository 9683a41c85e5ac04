import numpy as np
import pytest
from scipy.spatial.distance import cdist

from featcomb_app.learning.solvers.cholesky import invert_factor


def kernel(count):
    points = np.random.default_rng(count).normal(size=(count, 6))
    return np.exp(-cdist(points, points, "sqeuclidean") / 12).astype(np.float32)


@pytest.mark.parametrize("count", [1, 63, 64, 65, 300, 1030])
def test_it_is_the_inverse_of_the_cholesky_factor(count):
    matrix = kernel(count)
    expected = np.linalg.inv(np.linalg.cholesky(matrix + 0.01 * np.eye(count)))
    assert invert_factor(matrix, 0.01) is matrix
    np.testing.assert_allclose(matrix, expected, atol=5e-3)
    assert not np.triu(matrix, 1).any()


def test_a_failure_in_a_late_block_starts_again_from_the_whole_matrix():
    matrix = kernel(200)
    matrix[-1, -1] = -2
    ridge = next(ridge for ridge in 0.01 * 4.0 ** np.arange(9) if ridge > -np.linalg.eigvalsh(matrix)[0])
    np.testing.assert_allclose(invert_factor(matrix.copy(), 0.01), invert_factor(matrix, ridge), atol=1e-6)


def test_values_that_are_not_finite_are_refused():
    matrix = kernel(100)
    matrix[3, 90] = matrix[90, 3] = np.nan
    with pytest.raises(np.linalg.LinAlgError):
        invert_factor(matrix, 0.01)

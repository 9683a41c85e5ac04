import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from featcomb_app.learning.kernels.kernel import KERNELS
from featcomb_app.learning.kernels.products import products
from featcomb_app.learning.kernels.sketch import SKETCH_LENGTH, add_to_sketches


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0, 1), st.sampled_from([1e-4, 1, 1e4]))
def test_chi_squared_matches_scikit_learn(count, length, density, scale):
    random = np.random.default_rng(count)
    rows = (
        scale * random.random((count + 3, length)) * (random.random((count + 3, length)) < density)
    ).astype(np.float32)
    expected = -additive_chi2_kernel(rows[:3].astype(float), rows[3:].astype(float))
    np.testing.assert_allclose(
        KERNELS["chi2"]().cross_distances(rows[:3], rows[3:]), expected, atol=2e-5 * scale * length
    )


@pytest.mark.parametrize(
    ("metric", "reference", "factor"), [("euclidean", "sqeuclidean", 1), ("linear", "cosine", 2)]
)
def test_pairwise_distances_match_scipy_across_tiles(metric, reference, factor):
    rows = np.random.default_rng(0).integers(-127, 128, (1900, 20)).astype(np.int8)
    expected = factor * cdist(rows, rows, reference)
    np.testing.assert_allclose(KERNELS[metric]().pairwise_distances(rows), expected, atol=1e-5)
    expected[700:, 700:] = 0
    np.testing.assert_allclose(KERNELS[metric]().pairwise_distances(rows, first=700), expected, atol=1e-5)


@pytest.mark.parametrize("metric", ["chi2", "linear"])
def test_a_distance_does_not_depend_on_its_batch(metric):
    rows = (
        np.random.default_rng(0)
        .integers(0, 128, (100, 5000))
        .astype(np.float32 if metric == "chi2" else np.int8)
    )
    np.testing.assert_array_equal(
        KERNELS[metric]().cross_distances(rows[7:8], rows)[0],
        KERNELS[metric]().cross_distances(rows.copy(), rows)[7],
    )


def test_rows_of_another_length_are_refused():
    with pytest.raises(ValueError, match="values"):
        KERNELS["chi2"]().cross_distances(np.ones((1, 4), np.float32), np.ones((1, 5), np.float32))
    with pytest.raises(ValueError, match="values"):
        products(np.ones((1, 4), np.int8), np.ones((1, 5), np.int8))


def test_d0_is_the_mean_distance_between_different_images():
    distances = np.array([[0, 1, 2], [1, 0, 3], [2, 3, 0]], np.float32)
    assert KERNELS["chi2"]().scaled_to(distances).scale == 2
    np.testing.assert_allclose(KERNELS["chi2"](2)(distances.copy()), np.exp(-distances / 2), rtol=1e-6)
    assert KERNELS["linear"](2)(distances)[0, [0, 2]] == pytest.approx([1, 1 / np.e])


def test_sketches_keep_cosines():
    random = np.random.default_rng(0)
    rows = (
        random.integers(0, 60, (6, 50_000)) + np.arange(6)[:, None] * random.integers(-9, 9, 50_000)
    ).astype(np.int8)
    sketches = np.zeros((6, SKETCH_LENGTH), np.float32)
    add_to_sketches(rows, np.ones(6, np.float32), 7, sketches)
    np.testing.assert_allclose(cdist(sketches, sketches, "cosine"), cdist(rows, rows, "cosine"), atol=0.04)

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from extractors.encoding.nearest import nearest_words, squared_distances


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.sampled_from([0, 1, 70, 700]),
    st.sampled_from([1, 3, 64, 500]),
    st.integers(1, 40),
    st.integers(1, 6),
    st.sampled_from([0, 1000]),
)
def test_matches_sorting_all_distances(descriptor_count, word_count, dimensions, count, offset):
    points = np.random.default_rng(0).normal(offset, size=(descriptor_count + word_count, dimensions))
    descriptors, words = np.split(points.astype(np.float32), [descriptor_count])
    squares = cdist(descriptors, words, "sqeuclidean")
    indices, distances = nearest_words(descriptors, words, count)

    expected = np.sort(squares, axis=1)[:, :count]
    np.testing.assert_allclose(distances**2, expected, atol=1e-4)
    np.testing.assert_allclose(np.take_along_axis(squares, indices, axis=1), expected, atol=1e-4)
    np.testing.assert_allclose(squared_distances(descriptors, words), squares, atol=1e-4)
    assert (np.diff(distances) >= 0).all()


def test_equal_words_come_in_order():
    indices, distances = nearest_words(np.ones((1, 2), np.float32), np.ones((4, 2), np.float32), 3)
    assert indices.tolist() == [[0, 1, 2]]
    assert not distances.any()


def test_descriptors_that_are_not_finite_still_get_real_words():
    indices, _ = nearest_words(np.full((2, 3), np.nan, np.float32), np.eye(3, dtype=np.float32), 3)
    assert set(indices.ravel()) <= {0, 1, 2}


def test_mismatched_lengths_are_refused():
    with pytest.raises(ValueError, match="words have 3"):
        nearest_words(np.ones((1, 2), np.float32), np.ones((4, 3), np.float32), 1)

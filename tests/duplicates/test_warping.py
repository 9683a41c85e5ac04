import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from featcomb_app.duplicates.poses import cell_centres, pose
from featcomb_app.duplicates.warping import fill_samples


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(-4, 4), st.floats(0.2, 3), st.floats(-3, 3), st.floats(-1, 1))
def test_warping_is_bilinear_interpolation(angle, scale, across, down):
    image = np.random.default_rng(0).integers(-127, 128, (24, 24), np.int8)
    matrix, places = pose(angle, scale, across, down), cell_centres(10)
    packed, result = np.zeros(image.size, np.int32), np.empty((3, 100), np.float32)
    samples, words = np.empty((1, 1, 1, 100), np.float32), np.empty(100, np.int32)
    fill_samples(image[None, None], matrix[None, None], places, samples, packed, words, result)
    x, y = (matrix[:2, :2] @ places + matrix[:2, 2:]) * 12 + 11.5
    assert np.allclose(
        samples.ravel(), map_coordinates(image * 1.0, [y, x], order=1, mode="nearest"), atol=0.6
    )
    reach = np.abs([x - 11.5, y - 11.5]).max(axis=0)
    assert result[1, reach < 11.5].all() and not result[1, reach > 12.1].any()

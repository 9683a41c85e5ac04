import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featcomb_app.errors import FeatcombError
from featcomb_app.images.view import View, working_shape


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 10**6), st.integers(1, 10**6), st.integers(16, 2048))
def test_working_shape_has_a_bounded_area_in_any_aspect(height, width, size):
    shape = working_shape(height, width, size)
    assert all(side >= 16 and side % 4 == 0 for side in shape)
    assert 0.7 < shape[0] * shape[1] / size**2 < 1.4
    assert working_shape(width, height, size) == shape[::-1]


def test_working_shape_keeps_the_aspect():
    assert working_shape(28, 28, 56) == (56, 56)
    assert working_shape(1000, 4000, 256) == (128, 512)


@pytest.mark.parametrize(
    "bad",
    [{"size": size} for size in (15, 2049, 64.0, "64", None)]
    + [{"crop": crop} for crop in ((0, 0, 0, 5), (-1, 0, 5, 5), (1, 2, 3), (0, 0, 1.5, 2), "abcd")]
    + [{"intensity_range": limits} for limits in ((1, 1), (2, 1), (0, math.inf), (math.nan, 1), (1,))],
)
def test_bad_values_are_refused(bad):
    with pytest.raises(FeatcombError, match="must be"):
        View(**{"size": 64} | bad)


def test_values_are_stored_plainly():
    view = View(np.int64(64), [0, 0, 5, 5], [np.float32(0), 9])
    assert repr(view) == repr(View(64, (0, 0, 5, 5), (0.0, 9.0)))

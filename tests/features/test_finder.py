from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featcomb_app.features.finder import Finder, FinderSettings
from featcomb_app.training.finding import learn_normal
from tests.parts import key, look, photos
from tests.pictures import photo_like, tinted


@pytest.fixture(scope="module")
def finder():
    return learn_normal(photos([tinted(key(seed, loose=True), 0) for seed in range(10)])).finder


def test_settings_survive_json(finder):
    assert msgspec.json.decode(msgspec.json.encode(finder.settings), type=FinderSettings) == finder.settings


@pytest.mark.parametrize("shape", [(1, 1), (5, 700), (300, 200, 3), (64, 64, 5)])
def test_any_image_gets_a_map_that_covers_it(finder, shape):
    seen = look(finder, np.resize(photo_like(), shape))
    assert tuple(8 * side for side in seen.map.shape) == finder.shape_for(*shape[:2])
    assert seen.map.dtype == np.float32
    assert np.isfinite(seen.map).all()
    assert all(0 <= share <= 1 for share in seen.peak)


def test_damage_to_any_array_is_refused(finder):
    for name, array in finder.arrays.items():
        rest = {other: one for other, one in finder.arrays.items() if other != name}
        for damaged in ({}, {name: array[:-1]}, {name: array * np.nan}, {name: array.astype(np.int8)}):
            with pytest.raises(ValueError, match="finder"):
                Finder(finder.settings, rest | damaged).check()


@pytest.mark.parametrize(
    "change",
    [
        {"experts": ()},
        {"experts": ("oracle",)},
        {"channels": 4},
        {"side": 10**6},
        {"box": (0, 0, 50, np.nan)},
    ],
)
def test_wrong_settings_are_refused(finder, change):
    with pytest.raises(ValueError, match="finder"):
        Finder(replace(finder.settings, **change), finder.arrays).check()


@settings(derandomize=True, max_examples=50)
@given(st.integers(1, 30_000), st.integers(1, 30_000))
def test_the_working_shape_is_whole_cells_and_bounded(height, width):
    rows, columns = FinderSettings((), 256).shape_for(height, width)
    assert rows % 8 == columns % 8 == 0
    assert rows * columns < 14_000_000

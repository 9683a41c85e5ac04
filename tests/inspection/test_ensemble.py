import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from featcomb_app.inspection.ensemble import Ensemble, EnsembleSettings
from featcomb_app.inspection.good_only import fit_good_only
from tests.parts import key, locate, training_images
from tests.pictures import photo_like, tinted

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture(scope="module")
def ensemble():
    return fit_good_only(training_images([tinted(key(seed, loose=True), 0) for seed in range(10)])).ensemble


def test_settings_survive_json(ensemble):
    assert (
        msgspec.json.decode(msgspec.json.encode(ensemble.settings), type=EnsembleSettings)
        == ensemble.settings
    )


@pytest.mark.parametrize("shape", [(1, 1), (5, 700), (300, 200, 3), (64, 64, 5)])
def test_any_image_gets_a_heatmap_that_covers_it(ensemble, shape):
    seen = locate(ensemble, np.resize(photo_like(), shape))
    assert tuple(8 * side for side in seen.scores.shape) == ensemble.shape_for(*shape[:2])
    assert seen.scores.dtype == np.float32
    assert np.isfinite(seen.scores).all()
    assert 0 <= seen.peak.down <= 1 and 0 <= seen.peak.across <= 1


def test_damage_to_any_array_is_refused(ensemble):
    for name, array in ensemble.arrays.items():
        rest = {other: one for other, one in ensemble.arrays.items() if other != name}
        for damaged in ({}, {name: array[:-1]}, {name: array * np.nan}, {name: array.astype(np.int8)}):
            with pytest.raises(ValueError, match="localiser"):
                Ensemble(ensemble.settings, rest | damaged).check()


@pytest.mark.parametrize(
    "change",
    [
        {"members": ()},
        {"members": ("oracle",)},
        {"channels": 4},
        {"side": 10**6},
        {"box": (0, 0, 50, np.nan)},
    ],
)
def test_wrong_settings_are_refused(ensemble, change):
    with pytest.raises(ValueError, match="localiser"):
        Ensemble(replace(ensemble.settings, **change), ensemble.arrays).check()


@settings(derandomize=True, max_examples=50)
@given(st.integers(1, 30_000), st.integers(1, 30_000))
def test_the_working_shape_is_whole_cells_and_bounded(height, width):
    rows, columns = EnsembleSettings((), 256).shape_for(height, width)
    assert rows % 8 == columns % 8 == 0
    assert rows * columns < 14_000_000

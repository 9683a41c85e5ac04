import numpy as np
import pytest

from extractors import vocabularies
from extractors.costs import Costs
from extractors.errors import FeatureError
from extractors.frame import Frame, displayable
from extractors.names import SETS, choose, feature, for_channels
from tests.pictures import texture


def stack(count, seed=0):
    return np.dstack([texture("blobs", 100 * seed + number, 32) for number in range(count)])


@pytest.fixture(scope="module")
def learned():
    return vocabularies.learn(
        map(feature, SETS["fast"]), [stack(5, seed) for seed in range(6)], size=32, seed=0
    )


@pytest.mark.parametrize("name", ["gvh", "lbp_multi", "quick_fv"])
def test_a_channels_feature_is_that_of_the_channel_alone(learned, name):
    frame = Frame(stack(5), learned)
    for number in (1, 5):
        alone = Frame(frame.pixels[..., number - 1].copy(), learned)
        np.testing.assert_array_equal(
            feature(f"{name}@{number}").compute(frame), feature(name).compute(alone)
        )


@pytest.mark.parametrize("count", [2, 4, 16])
def test_any_number_of_channels_gives_features_of_one_shape(learned, count):
    for name in [*SETS["fast"], "channel_cov"]:
        values, usual = (feature(name).compute(Frame(stack(each), learned)) for each in (count, 3))
        assert values.shape == usual.shape and np.isfinite(values).all()


@pytest.mark.parametrize("count", [2, 3, 4, 5, 16])
def test_every_channel_shows_when_displayed(count):
    for lit in np.eye(count, dtype=np.uint8) * 255:
        shown = displayable(np.tile(lit, (4, 4, 1)))
        assert shown.shape == (4, 4, 3) and shown.dtype == np.uint8 and shown.max() > 40


def test_channels_that_go_together_are_told_from_those_that_do_not():
    def statistics(pixels):
        return feature("channel_cov").compute(Frame(pixels))

    apart, also_apart, together = statistics(stack(6)), statistics(stack(6, 1)), stack(6)
    together[..., 5] = together[..., 0]
    assert np.linalg.norm(statistics(together) - apart) > 1.5 * np.linalg.norm(also_apart - apart)


@pytest.mark.parametrize("preset", ["default", "fast", "paper"])
def test_a_preset_gains_a_few_candidates_for_each_channel(preset):
    names = list(SETS[preset])
    assert for_channels(names, None) == names
    many = for_channels(names, 16)
    assert len(many) == len(names) + 1 + 3 * 16 and "lbp_multi@16" in many
    assert for_channels(many, 16) == many


def test_a_short_list_is_kept_to_and_named_channels_are_left_alone():
    assert for_channels(["gvh"], 2) == ["gvh", "channel_cov", "gvh@1", "gvh@2"]
    assert for_channels(choose([], "sift:llc:max:50@2"), 4) == ["sift:llc:max:50@2"]


@pytest.mark.parametrize("name", ["gvh@0", "gvh@17", "gvh@", "gvh@1@2", "@1", "colour@1", "gvh@5"])
def test_impossible_channels_are_refused(name):
    with pytest.raises(FeatureError):
        for_channels(choose([], name), 4)


def test_channels_share_no_steps():
    costs = Costs([feature(name).steps for name in ("hog180@1", "hog360@1", "hog180@2")], [0, 0, 0])
    assert costs([0]) == costs([0, 1]) < costs([0, 2])

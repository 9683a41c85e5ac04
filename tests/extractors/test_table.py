import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from extractors import vocabularies
from extractors.costs import STEP_COSTS, Costs
from extractors.errors import FeatureError
from extractors.frame import Frame
from extractors.names import CODING_NAMES, FEATURES, SETS, choose, feature, recode
from tests.pictures import photo_like

EVERY = {name: feature(name) for name in [*FEATURES, *(f"gab:{coding}::12" for coding in CODING_NAMES)]}


@pytest.fixture(scope="module")
def learned():
    return vocabularies.learn(EVERY.values(), [photo_like(seed=seed) for seed in range(3)], size=64, seed=0)


def values_of(name, pixels, learned):
    return EVERY[name].compute(Frame(np.ascontiguousarray(pixels), learned))


@settings(max_examples=8)
@given(st.integers(4, 30), st.integers(4, 30), st.sampled_from(["gray", "colour", "black"]))
@example(4, 4, "black")
@example(4, 300, "colour")
def test_any_shape_gives_finite_values_of_one_length(learned, rows, columns, kind):
    pixels = photo_like(4 * rows, 4 * columns)
    frame = Frame({"gray": pixels[..., 0].copy(), "colour": pixels, "black": 0 * pixels}[kind], learned)
    usual = Frame(photo_like(), learned)
    frame.crop, usual.crop = (frame, 0.0), (usual, 1.0)
    for name, entry in EVERY.items():
        values = entry.compute(frame)
        assert np.isfinite(values).all() and values.shape == entry.compute(usual).shape, name
        assert entry.metric != "chi2" or values.min() >= 0, name


def test_the_papers_settings(learned):
    bins = {name: values_of(name, photo_like(), learned).shape[-1] for name in SETS["paper"]}
    assert bins == {
        "hog360": 40,
        "hog180": 20,
        "sift": 500,
        "lbp": 256,
        "gist": 32,
        "ssm": 500,
        "gab": 500,
        "gvh": 64,
    }
    assert len(SETS["gehler"]) == 39


def test_vocabularies_have_their_stated_shapes_whatever_is_learned_with_them(learned):
    shapes = {name: {part: array.shape for part, array in parts.items()} for name, parts in learned.items()}
    assert shapes == vocabularies.shapes(EVERY.values(), 64)
    alone = vocabularies.learn([EVERY["ssm"]], [photo_like(seed=seed) for seed in range(3)], size=64, seed=0)
    np.testing.assert_array_equal(alone["ssm-500-words"]["words"], learned["ssm-500-words"]["words"])


@pytest.mark.parametrize(
    ("invariant", "sensitive", "turn"),
    [("sift_fv_mirror", "sift_fv", np.fliplr), ("sift_fv_rot", "sift_fv_whole", np.rot90)],
)
def test_pooled_vectors_ignore_the_turn_that_the_others_see(learned, invariant, sensitive, turn):
    image = photo_like(96, 96, seed=9)

    def similarity(name):
        return np.corrcoef(values_of(name, image, learned), values_of(name, turn(image), learned))[0, 1]

    assert similarity(invariant) > 0.85 and similarity(sensitive) < 0.5


def test_a_packed_histogram_unpacks_to_its_weighted_pyramid():
    entry, cells = feature("gvh"), np.random.default_rng(0).integers(20, 200, (4, 4, 64)).astype(np.float32)
    quarters = cells.reshape(2, 2, 2, 2, 64).sum(axis=(1, 3))
    expected = (
        np.concatenate([cells.ravel() / 2, quarters.ravel() / 4, cells.sum(axis=(0, 1)) / 4]) / cells.sum()
    )
    np.testing.assert_allclose(entry.unpack(entry.pack(cells)[None])[0], expected, rtol=0.02)


def test_every_step_of_the_presets_has_a_cost_and_counts_once():
    assert {
        step.split()[0] for name in (*SETS["default"], *SETS["fast"]) for step in feature(name).steps
    } <= STEP_COSTS.keys()
    costs = Costs([("sift",), ("sift", "hog")], [0, 0])
    assert costs([0, 1]) == costs([1]) > costs([0])


def test_choosing_features():
    assert choose(["lbp"], " SIFT, gvh,sift") == ["sift", "gvh"]
    assert choose(["lbp"], "+gvh,+hf:Some/Net") == ["lbp", "gvh", "hf:Some/Net"]
    assert choose(["lbp"], "paper") == list(SETS["paper"])
    assert recode(["sift", "sift:sac:max:9", "lbp"], "llc", None, 200) == ["sift:llc:max:200", "lbp"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("sifts", "Did you mean sift"),
        ("sift:lcc", "no coding"),
        ("sift:fisher:max", "takes sum pooling"),
        ("sift:hard:sum:0", "from 2 to"),
        ("lbp:llc", "no feature"),
    ],
)
def test_a_bad_name_says_what_to_do(name, cause):
    with pytest.raises(FeatureError, match=cause):
        feature(name)

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import ElasticNet

from extractors.encoding.codings import CODINGS, encode

every_coding = pytest.mark.parametrize("coding", CODINGS)

POINTS = np.random.default_rng(0).normal(size=(50, 8)).astype(np.float32)
DESCRIPTORS, WORDS = POINTS[:20], POINTS[20:]
SQUARES = cdist(DESCRIPTORS, WORDS, "sqeuclidean")
SPREAD = 4.0


def codes(coding, descriptors=DESCRIPTORS, words=WORDS, spread=SPREAD):
    """Each descriptor's own code: every one has a cell to itself."""
    cells = np.arange(len(descriptors), dtype=np.int32)
    return encode(descriptors, words, cells, len(cells), coding=coding, pooling="sum", spread=spread)


def test_hard():
    np.testing.assert_array_equal(codes("hard"), np.eye(30)[SQUARES.argmin(axis=1)])


def test_soft():
    np.testing.assert_allclose(codes("soft"), softmax(-4 * SQUARES / SPREAD, axis=1), atol=1e-5)


def test_localized_soft():
    near = np.where(np.sort(SQUARES)[:, 4:5] >= SQUARES, SQUARES, np.inf)
    np.testing.assert_allclose(codes("localized-soft"), softmax(-4 * near / SPREAD, axis=1), atol=1e-5)


@pytest.mark.parametrize(("spread", "shift"), [(SPREAD, 0), (0.2, 0), (SPREAD, 2)])
def test_sparse_matches_a_general_lasso_solver(spread, shift):
    descriptors, words = DESCRIPTORS + shift, WORDS + shift
    atoms = (words / np.linalg.norm(words, axis=1, keepdims=True)).astype(float)
    targets = descriptors / np.sqrt(spread)
    solver = ElasticNet(0.3001 / 8, l1_ratio=0.3 / 0.3001, fit_intercept=False, tol=1e-10, max_iter=10**6)

    def objective(code):
        return ((targets - code @ atoms) ** 2).sum(axis=1) / 2 + 0.3 * np.abs(code).sum(axis=1)

    expected = objective(solver.fit(atoms.T, targets.T).coef_)
    np.testing.assert_allclose(objective(codes("sparse", descriptors, words, spread)), expected, rtol=1e-4)


def test_llc_is_constrained_least_squares():
    for descriptor, squares, code in zip(DESCRIPTORS, SQUARES, codes("llc"), strict=True):
        first, *others = squares.argsort()[:5]
        expected = np.zeros(30)
        expected[others] = np.linalg.lstsq((WORDS[others] - WORDS[first]).T, descriptor - WORDS[first])[0]
        expected[first] = 1 - expected.sum()
        np.testing.assert_allclose(code, expected, atol=0.02)


def test_super_vector_by_hand():
    pooled = codes("super-vector", np.array([[2], [-4], [0], [12]]), np.array([[0], [10]]))
    expected = np.array([[0.25, 1, 0, 0], [0.25, -2, 0, 0], [0.25, 0, 0, 0], [0, 0, 0.25, 1]])
    np.testing.assert_allclose(pooled, expected / np.sqrt([[0.75], [0.75], [0.75], [0.25]]), rtol=1e-6)


LINE = np.array([1, -2, 3, -4, 7, -8, 20])
GLOBAL = np.maximum(1 - np.abs(LINE) / np.sqrt(np.mean(LINE**2)), 0)
SAC = np.array([1 - 1 / 4, 0, 0, 0, 0, 0, 0])
GSC = np.array([1 + 2 + 3 + 6 + 7, 1 + 2 + 5 + 6, 1 + 4 + 5, 3 + 4, 1, 0, 0])


@pytest.mark.parametrize(
    ("coding", "expected"),
    [
        ("sac", SAC),
        ("gsc", GSC),
        ("global-sac", GLOBAL * SAC),
        ("global-gsc", GLOBAL * GSC),
        ("glsc", GLOBAL * [6, 5, 4, 3, 0, 0, 0] / 6),
    ],
)
def test_saliency_by_hand(coding, expected):
    np.testing.assert_allclose(codes(coding, np.zeros((1, 1)), LINE[:, None], 1)[0], expected, atol=1e-4)


def test_glsc_hardly_responds_to_outliers():
    assert codes("glsc", 50 * DESCRIPTORS).max() < codes("glsc").max(axis=1).min() / 4


@every_coding
def test_pooling_is_the_sum_or_the_largest_magnitude(coding):
    cells = np.arange(20, dtype=np.int32) % 2
    each = codes(coding)
    assert each.shape[1] == CODINGS[coding].width(30, 8)
    assert (each.min() < 0) == CODINGS[coding].signed
    for pooling, reduce in [("sum", np.sum), ("max", lambda part, axis: np.abs(part).max(axis))]:
        pooled = encode(DESCRIPTORS, WORDS, cells, 3, coding=coding, pooling=pooling, spread=SPREAD)
        expected = [reduce(each[0::2], 0), reduce(each[1::2], 0), np.zeros(each.shape[1])]
        np.testing.assert_allclose(pooled, expected, atol=1e-5)


@every_coding
@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_the_unit_of_the_descriptors_does_not_matter(coding, unit):
    scaled = codes(coding, DESCRIPTORS * unit, WORDS * unit, SPREAD * unit**2)
    np.testing.assert_allclose(scaled, codes(coding), atol=1e-3)


@every_coding
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("words", [WORDS[:1], WORDS[:2], np.zeros((9, 8)), WORDS[[0] * 9]])
def test_blank_images_and_degenerate_vocabularies_give_finite_codes(coding, words):
    for descriptors in (np.zeros((0, 8)), np.zeros((3, 8)), WORDS[[0, 0]], DESCRIPTORS):
        assert np.isfinite(codes(coding, descriptors, words, spread=0)).all()


@pytest.mark.parametrize(
    ("coding", "pooling", "cell", "message"),
    [
        ("firm", "sum", 0, "Unknown coding"),
        ("hard", "mean", 0, "Unknown pooling"),
        ("hard", "sum", 1, "cell"),
    ],
)
def test_bad_arguments_are_refused(coding, pooling, cell, message):
    with pytest.raises(ValueError, match=message):
        encode(DESCRIPTORS, WORDS, np.full(20, cell), 1, coding=coding, pooling=pooling, spread=1)

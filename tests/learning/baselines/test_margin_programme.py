import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from featcomb_app.learning.baselines.margin_programme import MarginProgramme


def whole_programme(scores, labels, nu, weight_rows, fixed=None):
    """The optimum of the primal with every constraint written out, over all weights or at fixed ones."""
    class_count, kernel_count, count = scores.shape
    rows = []
    for image, label in enumerate(labels):
        for rival in set(range(class_count)) - {label}:
            lead = np.zeros((weight_rows, kernel_count))
            lead[label % weight_rows] += scores[label, :, image]
            lead[rival % weight_rows] -= scores[rival, :, image]
            rows.append([*-lead.ravel(), *-np.eye(count)[image], 1])
    size = weight_rows * kernel_count
    weight_bounds = [(0, 1)] * size if fixed is None else [(w - 1e-7, w + 1e-7) for w in fixed.ravel()]
    return -linprog(
        [*np.zeros(size), *np.full(count, 1 / (nu * count)), -1],
        A_ub=rows,
        b_ub=np.zeros(len(rows)),
        A_eq=np.pad(np.kron(np.eye(weight_rows), np.ones(kernel_count)), [(0, 0), (0, count + 1)]),
        b_eq=np.ones(weight_rows),
        bounds=weight_bounds + [(0, None)] * count + [(None, None)],
    ).fun


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(2, 8), st.booleans(), st.sampled_from([0.1, 0.5, 0.9]), st.integers(0, 999))
def test_matches_the_whole_programme(class_count, shared, nu, seed):
    generator = np.random.default_rng(seed)
    labels = np.arange(40) % class_count
    signal = generator.uniform(size=(class_count, 5, 1)) * np.eye(class_count)[:, None, labels]
    scores = (signal + generator.normal(-1, 0.4, size=signal.shape)).astype(np.float32)
    start = np.full((1 if shared else class_count, 5), 0.2)
    programme = MarginProgramme(scores, labels)
    optimum = whole_programme(scores, labels, nu, len(start))

    for weights, error in [(programme.solve(nu, start), 1e-4), (programme.approximate(nu, start), 0.03)]:
        assert weights.min() >= 0
        assert whole_programme(scores, labels, nu, len(start), weights) == pytest.approx(optimum, abs=error)


def test_two_kernels_that_each_miss_one_image_are_balanced():
    # The margins are 3w - 1 and 1 - 2w, which meet at w = 0.4.
    scores = np.array([[[2, -1], [-1, 1]], [[0, 0], [0, 0]]], dtype=np.float32)
    weights = MarginProgramme(scores, np.array([0, 0])).solve(0.5, np.full((1, 2), 0.5))
    np.testing.assert_allclose(weights, [[0.4, 0.6]], atol=1e-6)

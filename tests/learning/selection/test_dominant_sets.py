import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from featcomb_app.learning.selection.dominant_sets import (
    discriminative_power,
    dominant_sets,
    kernel_accuracy,
    set_entropy,
)


def kernel_of(points):
    distances = cdist(points, points, "sqeuclidean")
    return np.exp(-distances / (distances.mean() or 1)).astype(np.float32)


def plain_dominant_sets(kernel):
    remaining = np.arange(len(kernel))
    while len(remaining) > 1:
        graph = kernel[np.ix_(remaining, remaining)].astype(float)
        np.fill_diagonal(graph, 0)
        weights = np.full(len(graph), 1 / len(graph))
        for _ in range(5000):
            previous, weights = weights, weights * (graph @ weights) / (weights @ graph @ weights)
            weights = np.maximum(weights, 1e-9)  # Or a member may sink too far to recover in time.
            if np.abs(weights - previous).sum() < 1e-6 and (weights <= 1.001 * previous).all():
                break
        yield remaining[weights > 1e-4].tolist()
        remaining = remaining[weights <= 1e-4]
    yield from remaining[:, None].tolist()


def listed(kernel):
    return [members.tolist() for members in dominant_sets(kernel)]


def test_sets_match_plain_replicator_dynamics_but_for_near_ties():
    kernels = [kernel_of(np.random.default_rng(seed).normal(size=(70, 6))) for seed in range(10)]
    assert sum(listed(kernel) == list(plain_dominant_sets(kernel)) for kernel in kernels) >= 8


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=60))
def test_sets_partition_images_with_many_duplicates(points):
    assert sorted(np.concatenate(dominant_sets(kernel_of(points)))) == list(range(len(points)))


def test_constant_kernel_is_one_set_and_identity_is_singletons():
    assert listed(np.ones((4, 4))) == [[0, 1, 2, 3]]
    assert listed(np.eye(3)) == [[0], [1], [2]]


def test_entropy_by_hand():
    assert set_entropy(np.array([2, 2, 2])) == 0
    assert set_entropy(np.array([0, 0, 1, 3])) == pytest.approx(1.5 * np.log(2))


def test_accuracy_counts_large_and_small_sets_alike():
    clique = np.array([0, 0, 0, 0, 1, 1])
    kernel = np.where(clique[:, None] == clique, 0.9, 0.05)
    labels = np.array([0, 0, 0, 0, 0, 1])
    assert kernel_accuracy(kernel, labels) == pytest.approx(0.5)
    assert discriminative_power(kernel, labels) == pytest.approx(0.125)
    assert kernel_accuracy(kernel, np.zeros(6, dtype=int)) == 1


@pytest.mark.parametrize("seed", range(10))
def test_no_outsider_is_closer_to_a_set_than_its_members(seed):
    kernel = kernel_of(np.random.default_rng(seed).normal(size=(200, 6)))
    members = dominant_sets(kernel)[0]
    graph = kernel - np.eye(200)
    # These weights give every member a payoff of one.
    weights = np.linalg.solve(graph[np.ix_(members, members)], np.ones(len(members)))
    assert (graph[:, members] @ weights).max() < 1.002

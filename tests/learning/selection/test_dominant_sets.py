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


@pytest.mark.parametrize("separation", [0, 1.5, 3, 6])
def test_scores_are_on_average_those_of_plain_replicator_dynamics(separation):
    labels, differences = np.arange(120) % 4, []
    for seed in range(4):
        kernel = kernel_of(np.random.default_rng(seed).normal(size=(120, 6)) + separation * np.eye(6)[labels])
        entropies = [set_entropy(labels[members]) for members in plain_dominant_sets(kernel)]
        differences.append(kernel_accuracy(kernel, labels) - (1 - np.mean(entropies) / np.log(4)))
    assert abs(np.mean(differences)) < 0.04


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


@pytest.mark.parametrize("seed", range(5))
def test_every_set_is_a_local_maximum_among_the_images_that_were_left(seed):
    kernel = kernel_of(np.random.default_rng(seed).normal(size=(200, 6)))
    graph, left = kernel - np.eye(200), np.arange(200)
    for members in dominant_sets(kernel):
        if len(members) > 1:
            among = graph[np.ix_(members, members)]
            weights = np.linalg.solve(among, np.ones(len(members)))  # Each member's payoff is then one.
            assert weights.min() > 0 and (graph[np.ix_(left, members)] @ weights).max() < 1.001
            assert np.count_nonzero(np.linalg.eigvalsh(among) > 0) == 1  # No shift among members gains.
        left = np.setdiff1d(left, members)

"""Dominant-set clustering, and the score that IAC gives a kernel by it (section 3.2 of the paper)."""

import numpy as np
from numpy.typing import NDArray

from extractors.compiled import compiled

_MEMBER_WEIGHT = 1e-4
_DEAD_WEIGHT = 1e-6
_SETTLED_CHANGE = 1e-6
_MAX_STEPS = 5000
_INVADING_ADVANTAGE = 1e-3
_REVIVED_WEIGHT = 1e-3
_MAX_REVIVALS = 5
_LANES = 8


def dominant_sets(kernel: NDArray[np.floating]) -> list[NDArray[np.intp]]:
    """Partition the images of a symmetric, non-negative `(n, n)` kernel into dominant sets.

    Replicator dynamics run from the barycentre on the kernel with a zero diagonal. The images that keep a
    weight above 1e-4 are one set, and the search repeats on the rest. Images similar to no other are sets
    of one.
    """
    kernel = np.ascontiguousarray(kernel, dtype=np.float32)
    remaining = np.arange(len(kernel))
    workspace = np.empty((len(kernel) + _LANES) ** 2, dtype=np.float32)
    sets: list[NDArray[np.intp]] = []
    while len(remaining):
        weights = _stable_weights(kernel, remaining, workspace)
        if not weights.any():
            return sets + list(remaining[:, None])
        # Over ten thousand equal images would all fall below the usual threshold.
        members = weights > min(_MEMBER_WEIGHT, weights.max() / 2)
        sets.append(remaining[members])
        remaining = remaining[~members]
    return sets


def set_entropy(labels: NDArray[np.integer]) -> float:
    """Equation 3: the entropy of the labels within one dominant set."""
    counts = np.bincount(labels)
    shares = counts[counts > 0] / len(labels)
    return float(shares @ np.log(1 / shares))


def kernel_accuracy(kernel: NDArray[np.floating], labels: NDArray[np.integer]) -> float:
    """Equation 4: the mean purity of the dominant sets, from 0 (classes evenly mixed) to 1 (never mixed)."""
    class_count = np.count_nonzero(np.bincount(labels))
    if class_count < 2:
        return 1.0
    entropies = [set_entropy(labels[members]) for members in dominant_sets(kernel)]
    return max(0.0, float(1 - np.mean(entropies) / np.log(class_count)))


def discriminative_power(kernel: NDArray[np.floating], labels: NDArray[np.integer]) -> float:
    """The score that IAC ranks features by: the cube of equation 4."""
    return kernel_accuracy(kernel, labels) ** 3


def _stable_weights(
    kernel: NDArray[np.float32], vertices: NDArray[np.intp], workspace: NDArray[np.float32]
) -> NDArray[np.float32]:
    """The weights of `vertices` at an equilibrium that none of them can invade."""
    start = np.ones(len(vertices), dtype=np.float32)
    for _ in range(_MAX_REVIVALS):
        weights = _equilibrium(kernel, vertices[start > 0], start[start > 0] / start.sum(), workspace)
        support = np.flatnonzero(weights)
        payoffs = weights[support] @ kernel[support]
        mean_payoff = weights[support] @ (payoffs[support] - weights[support] * kernel[support, support])
        weights = weights[vertices]
        # A vertex dropped early would have recovered if it now earns more than the members.
        invaders = (weights == 0) & (payoffs[vertices] > mean_payoff * (1 + _INVADING_ADVANTAGE))
        if not invaders.any():
            break
        start = weights + invaders * np.float32(_REVIVED_WEIGHT)
    return weights


@compiled
def _equilibrium(
    kernel: NDArray[np.float32],
    vertices: NDArray[np.intp],
    start: NDArray[np.float32],
    workspace: NDArray[np.float32],
) -> NDArray[np.float32]:
    """The weight of every image once the dynamics settle; all zero if no edge joins `vertices`.

    Overwrites `vertices`.
    """
    result = np.zeros(len(kernel), np.float32)
    size = len(vertices)
    weights = np.zeros(size + _LANES, np.float32)
    payoffs = np.zeros(size + _LANES, np.float32)
    for i in range(size):
        weights[i] = start[i]
    graph = _subgraph(kernel, vertices, size, workspace)

    for _ in range(_MAX_STEPS):
        mean_payoff = _fill_payoffs(graph, weights, payoffs)
        if mean_payoff < 1e-30:
            return result
        change = np.float32(0)
        alive = 0
        for i in range(len(graph)):
            grown = weights[i] * (payoffs[i] / mean_payoff)
            dying = (grown < np.float32(_DEAD_WEIGHT)) & (grown < weights[i])
            change += abs(grown - weights[i])
            weights[i] = np.float32(0) if dying else grown
            alive += weights[i] > 0
        if change < _SETTLED_CHANGE:
            break
        # Gathering costs several steps, so it waits until a good share of the work would go.
        if alive <= min(0.7 * len(graph), len(graph) - _LANES):
            kept = 0
            for i in range(size):
                weight = weights[i]
                weights[i] = 0
                if weight > 0:
                    vertices[kept] = vertices[i]
                    weights[kept] = weight
                    kept += 1
            size = kept
            graph = _subgraph(kernel, vertices, size, workspace)

    for i in range(size):
        result[vertices[i]] = weights[i]
    return result


@compiled
def _subgraph(
    kernel: NDArray[np.float32], vertices: NDArray[np.intp], size: int, workspace: NDArray[np.float32]
) -> NDArray[np.float32]:
    """The kernel among the first `size` vertices, with a zero diagonal, padded to whole vectors."""
    padded = (size + _LANES - 1) // _LANES * _LANES
    for i in range(padded * padded):
        workspace[i] = 0
    graph = workspace[: padded * padded].reshape(padded, padded)
    for i in range(size):
        source = kernel[vertices[i]]
        for j in range(size):
            graph[i, j] = source[np.uintp(vertices[j])]
        graph[i, i] = 0
    return graph


@compiled
def _fill_payoffs(
    graph: NDArray[np.float32], weights: NDArray[np.float32], payoffs: NDArray[np.float32]
) -> np.float32:
    """Set `payoffs` to `graph @ weights`, four rows to a pass, and return their weighted mean."""
    for block in range(len(graph) // 4):
        i = 4 * block
        first = second = third = fourth = np.float32(0)
        for j in range(len(graph)):
            first += graph[i, j] * weights[j]
            second += graph[i + 1, j] * weights[j]
            third += graph[i + 2, j] * weights[j]
            fourth += graph[i + 3, j] * weights[j]
        payoffs[i], payoffs[i + 1], payoffs[i + 2], payoffs[i + 3] = first, second, third, fourth
    mean = np.float32(0)
    for i in range(len(graph)):
        mean += weights[i] * payoffs[i]
    return mean

"""Dominant-set clustering, and the score that IAC gives a kernel by it (section 3.2 of the paper)."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.compiled import compiled

_MEMBER_WEIGHT = 1e-4
_DEAD_WEIGHT = 1e-6
_SETTLED_CHANGE = 1e-6
_MAX_STEPS = 5000
_INVADING_ADVANTAGE = 1e-3
_REVIVED_WEIGHT = 1e-3
_MAX_REVIVALS = 5
_LANES = 8
#: Bounds on what one stride does to a weight.
_MOST_GROWTH = 0.3
_LEAST_FACTOR = 0.2


def dominant_sets(kernel: NDArray[np.floating]) -> list[Indices]:
    """Partition the images of a symmetric, non-negative `(n, n)` kernel into dominant sets.

    Replicator dynamics run from the barycentre on the kernel with a zero diagonal. The images that keep a
    weight above 1e-4 are one set, and the search repeats on the rest. Images similar to no other are sets
    of one.

    Each step is lengthened as far as is stable. That follows the same flow several times sooner, though
    between two nearly equal sets it may take the other.
    """
    kernel = np.ascontiguousarray(kernel, dtype=np.float32)
    remaining = np.arange(len(kernel))
    workspace = np.empty((len(kernel) + _LANES) ** 2, dtype=np.float32)
    sets: list[Indices] = []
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


def _stable_weights(kernel: Floats, vertices: Indices, workspace: Floats) -> Floats:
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


def _equilibrium(
    kernel: Floats,
    vertices: Indices,
    start: Floats,
    workspace: Floats,
) -> Floats:
    """The weight of every image once the dynamics settle; all zero if no edge joins `vertices`."""
    weights, payoffs = np.zeros((2, len(vertices) + _LANES), np.float32)
    weights[: len(start)] = start
    survivors = _replicate(kernel, vertices, weights, payoffs, workspace)
    result = np.zeros(len(kernel), np.float32)
    result[vertices[:survivors]] = weights[:survivors]
    return result


@compiled
def _replicate(
    kernel: Floats,
    vertices: Indices,
    weights: Floats,
    payoffs: Floats,
    graph: Floats,
) -> int:
    """Run the dynamics. Returns how many vertices are left, at the front of `vertices` and `weights`."""
    size = len(vertices)
    side = _fill_subgraph(kernel, vertices, size, graph)
    elapsed = np.float32(0)
    while elapsed < _MAX_STEPS:
        mean_payoff = _fill_payoffs(graph, side, weights, payoffs)
        if mean_payoff < 1e-30:
            return 0
        stride = _stride(weights, payoffs, side, mean_payoff)
        elapsed += stride
        change = total = np.float32(0)
        alive = 0
        for i in range(side):
            growth = payoffs[i] / mean_payoff - np.float32(1)
            grown = weights[i] * max(np.float32(1) + stride * growth, np.float32(_LEAST_FACTOR))
            dying = (grown < np.float32(_DEAD_WEIGHT)) & (growth < 0)
            change += weights[i] * abs(growth)
            weights[i] = np.float32(0) if dying else grown
            total += weights[i]
            alive += weights[i] > 0
        for i in range(side):
            weights[i] /= total
        if change < _SETTLED_CHANGE:
            break
        # Gathering costs several steps, so it waits until a good share of the work would go.
        if alive <= min(0.7 * side, side - _LANES):
            kept = 0
            for i in range(size):
                weight = weights[i]
                weights[i] = 0
                if weight > 0:
                    vertices[kept] = vertices[i]
                    weights[kept] = weight
                    kept += 1
            size = kept
            side = _fill_subgraph(kernel, vertices, size, graph)
    return size


@compiled
def _stride(weights: Floats, payoffs: Floats, side: int, mean_payoff: np.float32) -> np.float32:
    """How many plain steps one may stand for: no weight is to leap, and the heaviest is not to overshoot."""
    heaviest = best = np.float32(0)
    for i in range(side):
        heaviest = max(heaviest, weights[i])
        best = max(best, payoffs[i] if weights[i] > 0 else np.float32(0))
    lead = max(best / mean_payoff - np.float32(1), np.float32(1e-3))
    return max(np.float32(1), min(np.float32(_MOST_GROWTH) / lead, mean_payoff / heaviest))


@compiled
def _fill_subgraph(kernel: Floats, vertices: Indices, size: int, graph: Floats) -> int:
    """The kernel among the first `size` vertices, row after row, with a zero diagonal.

    Returns its side, which is padded to whole vectors.
    """
    side = (size + _LANES - 1) // _LANES * _LANES
    for i in range(side * side):
        graph[i] = 0
    for i in range(size):
        source, row = kernel[vertices[i]], graph[i * side :]
        for j in range(size):
            row[j] = source[np.uintp(vertices[j])]
        row[i] = 0
    return side


@compiled
def _fill_payoffs(graph: Floats, side: int, weights: Floats, payoffs: Floats) -> np.float32:
    """Set `payoffs` to `graph @ weights`, four rows to a pass, and return their weighted mean."""
    for i in range(0, side, 4):
        rows = graph[i * side :], graph[(i + 1) * side :], graph[(i + 2) * side :], graph[(i + 3) * side :]
        first = second = third = fourth = np.float32(0)
        for j in range(side):
            first += rows[0][j] * weights[j]
            second += rows[1][j] * weights[j]
            third += rows[2][j] * weights[j]
            fourth += rows[3][j] * weights[j]
        payoffs[i], payoffs[i + 1], payoffs[i + 2], payoffs[i + 3] = first, second, third, fourth
    mean = np.float32(0)
    for i in range(side):
        mean += weights[i] * payoffs[i]
    return mean

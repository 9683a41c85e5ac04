"""Dominant-set clustering, and the score that IAC gives a kernel by it (section 3.2 of the paper)."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.compiled import compiled, subroutine

_MEMBER_WEIGHT = 1e-4
#: A set is settled when no payoff exceeds a member's by this share.
_TOLERANCE = 1e-5
_MAX_STEPS_PER_IMAGE = 100
_TAKEN = np.float32(-1e30)


def dominant_sets(kernel: NDArray[np.floating]) -> list[Indices]:
    """Partition the images of a symmetric, non-negative `(n, n)` kernel into dominant sets.

    A dominant set is the support of a local maximum of `x @ A @ x` over weights `x` that sum to one, where
    `A` is the kernel with a zero diagonal. The images with a weight above 1e-4 are one set, and the search
    repeats on the rest. Images similar to no other are sets of one.

    Replicator dynamics find such a maximum at `n * n` operations a step. Here a step moves weight between
    two images, at `n` operations. It starts from the image most similar to the rest, where those dynamics
    first gather weight; of several maxima, the two may still reach different ones.
    """
    kernel = np.ascontiguousarray(kernel, dtype=np.float32)
    numbers = _set_numbers(kernel, kernel.sum(axis=1, dtype=np.float64) - kernel.diagonal())
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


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


@compiled
def _set_numbers(kernel: Floats, degrees: NDArray[np.float64]) -> Indices:
    """The set of each image. `degrees` follows each image's summed similarity to those that are left."""
    count = len(kernel)
    numbers, support = np.empty(count, np.intp), np.empty(count, np.intp)
    weights, payoffs, barriers = np.zeros(count), np.empty(count, np.float32), np.zeros(count, np.float32)
    number = taken = 0
    while taken < count:
        for i in range(count):
            payoffs[i] = max(degrees[i], 0) + barriers[i]
        support[0] = _highest(payoffs)
        size = _climb(kernel, barriers, support, weights, payoffs)
        # Over ten thousand equal images would all fall below the usual threshold.
        least = min(_MEMBER_WEIGHT, 0.5 / size)
        for member in support[:size]:
            if weights[member] > least:
                numbers[member], barriers[member] = number, _TAKEN
                taken += 1
                for i in range(count):
                    degrees[i] -= kernel[member, i]
            weights[member] = 0
        number += 1
    return numbers


@subroutine
def _climb(kernel: Floats, barriers: Floats, support: Indices, weights: NDArray, payoffs: Floats) -> int:
    """From all weight on `support[0]` to a local maximum. Returns how many lead `support` and have weight.

    `payoffs` is `A @ weights`. Each step moves weight from the worst paid member to the best paid image.
    """
    size, first = 1, support[0]
    for i in range(len(kernel)):
        payoffs[i] = kernel[first, i] + barriers[i]
    weights[first], payoffs[first] = 1, 0
    for _ in range(_MAX_STEPS_PER_IMAGE * len(kernel)):
        rising, place = _highest(payoffs), 0
        for other in range(1, size):
            place = other if payoffs[support[other]] < payoffs[support[place]] else place
        falling = support[place]
        gap = payoffs[rising] - payoffs[falling]
        if gap <= _TOLERANCE * payoffs[rising] + 1e-30:
            break
        moved = min(gap / max(2.0 * kernel[rising, falling], 1e-30), weights[falling])
        if weights[rising] == 0:
            support[size] = rising
            size += 1
        weights[rising] += moved
        weights[falling] -= moved
        if weights[falling] == 0:
            size -= 1
            support[place] = support[size]
        step = np.float32(moved)
        # The diagonal counts as zero, so these two are worked out apart.
        change = step * kernel[rising, falling]
        after = payoffs[rising] - change, payoffs[falling] + change
        for i in range(len(kernel)):
            payoffs[i] += step * (kernel[rising, i] - kernel[falling, i])
        payoffs[rising], payoffs[falling] = after
    return size


@subroutine
def _highest(values: Floats) -> int:
    """Where the first largest value is. Floats above zero sort as their bits do, and integers vectorise."""
    top = np.int32(-(2**31))
    for i in range(len(values)):
        top = max(top, np.float32(values[i]).view(np.int32))
    first = np.int32(len(values))
    for i in range(len(values)):
        is_top = np.float32(values[i]).view(np.int32) == top
        first = min(first, np.int32(i) if is_top else np.int32(len(values)))
    return int(first)

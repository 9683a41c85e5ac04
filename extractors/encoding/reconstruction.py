"""Codings whose values are the weights that rebuild a descriptor from a few words."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled, subroutine
from extractors.encoding.nearest import nearest_words
from extractors.encoding.pooling import Codes

NEIGHBOURS = 5
RIDGE = 1e-4
PENALTY = 0.3

_OPTIMALITY = 1e-3


def llc(descriptors: Floats, words: Floats, spread: float) -> Codes:
    """Locality-constrained linear coding: least squares on the nearest words, with weights that sum to 1."""
    indices, _ = nearest_words(descriptors, words, NEIGHBOURS)
    weights, count = np.empty(indices.shape, np.float32), indices.shape[1]
    _fill_affine_weights(descriptors, words, indices, 1e-9 * spread, np.empty((count, count + 1)), weights)
    return Codes(indices, weights)


def sparse(descriptors: Floats, words: Floats, spread: float) -> Codes:
    """Minimise `|x - atoms.T @ a|^2 / 2 + PENALTY * |a|_1`, with `x` in units of the root of the spread.

    The atoms are the words at unit length: no dictionary is trained for sparsity.
    """
    atoms = words / np.maximum(np.linalg.norm(words, axis=1, keepdims=True), np.float32(1e-30))
    gram = atoms @ atoms.T
    gram[np.diag_indices_from(gram)] += RIDGE  # Words may repeat, or be linearly dependent.
    # A solution needs at most D atoms, and the search one more to exchange them.
    capacity = min(len(words), words.shape[1] + 1)
    indices = np.zeros((len(descriptors), capacity), dtype=np.int32)
    values = np.zeros(indices.shape, dtype=np.float32)
    room = np.empty((capacity, capacity + 1)), np.empty(capacity), np.empty(len(gram), np.float32)
    used = _lasso(descriptors @ (atoms.T / spread**0.5), gram, *room, indices, values)
    return Codes(indices[:, :used], values[:, :used])


@compiled
def _fill_affine_weights(
    descriptors: Floats,
    words: Floats,
    indices: NDArray[np.int32],
    floor: float,
    system: NDArray[np.float64],
    weights: Floats,
) -> None:
    count = indices.shape[1]
    for i in range(len(descriptors)):
        trace = 0.0
        for a in range(count):
            first = indices[i, a]
            for b in range(a, count):
                second = indices[i, b]
                product = np.float32(0)
                for j in range(words.shape[1]):
                    product += (words[first, j] - descriptors[i, j]) * (words[second, j] - descriptors[i, j])
                system[a, b] = product
            trace += system[a, a]
        for a in range(count):
            system[a, a] += RIDGE * trace + floor
            system[a, count] = 1
        _solve_in_place(system, count)
        total = 0.0
        for a in range(count):
            total += system[a, count]
        for a in range(count):
            weights[i, a] = system[a, count] / total


@compiled
def _lasso(
    correlations: Floats,
    gram: Floats,
    system: NDArray[np.float64],
    signs: NDArray[np.float64],
    alignment: Floats,
    indices: NDArray[np.int32],
    values: Floats,
) -> int:
    """An active-set search that admits the atom best aligned with the residual, until none pays its penalty.

    Returns how many columns of `indices` and `values` are in use, at least one.
    """
    capacity = indices.shape[1]
    used = 1
    for i in range(len(correlations)):
        size = 0
        for _ in range(10 * capacity):
            for j in range(len(gram)):
                alignment[j] = correlations[i, j]
            for a in range(size):
                atom, value = indices[i, a], values[i, a]
                for j in range(len(gram)):
                    alignment[j] -= value * gram[atom, j]
            for a in range(size):
                alignment[indices[i, a]] = 0
            best, strongest = -1, np.float32(PENALTY * (1 + _OPTIMALITY))
            for j in range(len(gram)):
                if abs(alignment[j]) > strongest:
                    best, strongest = j, abs(alignment[j])
            if best < 0 or size == capacity:
                break
            indices[i, size] = best
            signs[size] = 1 if alignment[best] > 0 else -1
            size = _refit(correlations[i], gram, indices[i], values[i], signs, size + 1, system)
        used = max(used, size)
    return used


@subroutine
def _refit(
    correlations: Floats,
    gram: Floats,
    atoms: NDArray[np.int32],
    values: Floats,
    signs: NDArray[np.float64],
    size: int,
    system: NDArray[np.float64],
) -> int:
    """Move the first `size` values to their optimum, dropping any that would change sign; count the rest."""
    while True:
        for a in range(size):
            for b in range(a, size):
                system[a, b] = gram[atoms[a], atoms[b]]
            system[a, size] = correlations[atoms[a]] - PENALTY * signs[a]
        _solve_in_place(system, size)
        step, leaving = 1.0, -1
        for a in range(size):
            if system[a, size] * signs[a] < 0:
                crossing = abs(values[a]) / (abs(values[a]) + abs(system[a, size]))
                if crossing <= step:
                    step, leaving = crossing, a
        for a in range(size):
            values[a] += step * (system[a, size] - values[a])
        if leaving < 0:
            return size
        size -= 1
        atoms[leaving], values[leaving], signs[leaving] = atoms[size], values[size], signs[size]
        values[size] = 0


@subroutine
def _solve_in_place(system: NDArray[np.float64], size: int) -> None:
    """Solve a positive definite system, given by its upper triangle, into its right side: column `size`."""
    for pivot in range(size):
        system[pivot, pivot] = 1 / system[pivot, pivot]
        for row in range(pivot + 1, size):
            factor = system[pivot, row] * system[pivot, pivot]
            for column in range(row, size + 1):
                system[row, column] -= factor * system[pivot, column]
    for row in range(size - 1, -1, -1):
        remainder = system[row, size]
        for column in range(row + 1, size):
            remainder -= system[row, column] * system[column, size]
        system[row, size] = remainder * system[row, row]

"""Sharing descriptors out among the few components of a mixture that are near each."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled, subroutine

#: Components whose log posterior is this far below the best one's are left out.
CUT_OFF = 4.0
_MASK_BITS = 32


def add_moments(powers: Floats, log_densities: Floats, bins: NDArray[np.int32], sums: Floats) -> None:
    """Add each row of ``powers``, weighted by its posteriors, to its bin of ``sums``.

    ``log_densities`` has shape (components, rows).
    """
    _add_moments(powers, log_densities, log_densities.max(axis=0) - np.float32(CUT_OFF), bins, sums)


@compiled
def _add_moments(powers: Floats, log_densities: Floats, cutoffs: Floats, bins: NDArray, sums: Floats) -> None:
    """In long passes: a row at a time, the processor would misguess how many components each has."""
    rows, components = _near_pairs(log_densities, cutoffs)
    shares, totals = np.empty(len(rows), np.float32), np.full(len(cutoffs), 1e-20, np.float32)
    for pair in range(len(rows)):
        shares[pair] = log_densities[components[pair], rows[pair]] - cutoffs[rows[pair]]
    for pair in range(len(rows)):
        # Shares fall to zero at the cut-off, so that rounding there changes nothing.
        shares[pair] = _exp_less_one(shares[pair])
    for pair in range(len(rows)):
        totals[rows[pair]] += shares[pair]
    for pair in range(len(rows)):
        own, component = rows[pair], components[pair]
        share, cell = shares[pair] / totals[own], np.uint32(bins[own])
        for index in range(powers.shape[1]):
            sums[cell, component, index] += share * powers[own, index]


@subroutine
def _near_pairs(log_densities: Floats, cutoffs: Floats) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The row and the component of every log density that is above its row's cutoff."""
    count, height = log_densities.shape
    room = (count + 1) * height + 1
    rows, components, masks = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.uint32)
    near, one = np.empty(height, np.uint32), np.uint64(1)
    done = found = np.uint64(0)
    for first in range(0, count, _MASK_BITS):
        near[:] = 0
        for component in range(first, min(first + _MASK_BITS, count)):
            bit = np.uint32(1 << (component - first))
            for row in range(height):
                near[row] |= bit if log_densities[component, row] > cutoffs[row] else np.uint32(0)
        for row in range(height):
            rows[found], masks[found] = row, near[row]
            found += np.uint64(near[row] != 0)
        # A queue: each entry stands for its mask's lowest bit, and the other bits go to the back.
        while done < found:
            mask = masks[done]
            rest = np.uint32(mask & (mask - np.uint32(1)))
            exponent = np.float32(np.uint32(mask ^ rest)).view(np.int32) >> 23
            components[done] = first + exponent - 127
            rows[found], masks[found] = rows[done], rest
            found += np.uint64(rest != 0)
            done += one
    return rows[:found], components[:found]


@subroutine
def _exp_less_one(value: np.float32) -> np.float32:
    """Good from 0 to 4, by a series for an eighth of the value. Unlike ``exp``, it vectorises."""
    eighth, result = value * np.float32(1 / 8), np.float32(0)
    for term in range(8, 0, -1):
        result = (result + np.float32(1)) * (eighth * np.float32(1 / term))
    for _ in range(3):
        result *= result + np.float32(2)
    return result

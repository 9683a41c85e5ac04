"""Nyström's method: kernel values against some landmark images stand in for the whole kernel."""

import numpy as np

from extractors.arrays import Floats
from featcomb_app.learning.blocks import Map, blocks
from featcomb_app.learning.solvers.cholesky import invert_factor
from featcomb_app.learning.solvers.least_squares import OFFSET

#: Up to this many training images, the kernel is exact.
EXACT_LIMIT = 10_000
LANDMARKS = 4000
#: A ridge for the landmarks' own kernel, since two of them may be equal.
JITTER = 0.01
_STRIP = 512


class LandmarkMap:
    """Turns kernel rows against the landmarks into vectors whose dot products approximate the kernel."""

    def __init__(self, kernel: Floats) -> None:
        """``kernel`` is that among the landmarks, and is overwritten."""
        self._root = invert_factor(kernel, JITTER)

    def __call__(self, rows: Floats, mapper: Map = map) -> Floats:
        def columns(strip: slice) -> Floats:
            return rows[:, : strip.stop] @ self._root[strip, : strip.stop].T  # The rest is zeros.

        return np.hstack(list(mapper(columns, blocks(len(self._root), _STRIP))))

    def coefficients(self, weights: Floats) -> Floats:
        """Those of the landmarks that give the same scores as these weights of the vectors."""
        return self._root.T @ weights


class LandmarkLeastSquares:
    """Ridge regression on the vectors, for more rows than ``LeastSquares`` can hold. They stream past."""

    def __init__(self, kernel: Floats, outputs: int, ridge: float, mapper: Map = map) -> None:
        self._vectors_of, self._mapper = LandmarkMap(kernel + np.float32(OFFSET)), mapper
        self._normal = ridge * np.eye(len(kernel))
        self._right = np.zeros((len(kernel), outputs))

    def add(self, rows: Floats, targets: Floats) -> None:
        vectors = self._vectors_of(rows + np.float32(OFFSET), self._mapper)
        self._right += vectors.T @ targets

        def add_strip(strip: slice) -> None:
            self._normal[strip.start :, strip] += vectors[:, strip.start :].T @ vectors[:, strip]

        list(self._mapper(add_strip, blocks(len(self._normal), _STRIP)))

    def solve(self) -> tuple[Floats, Floats]:
        """Coefficients and bias for the rows added so far."""
        for strip in blocks(len(self._normal), _STRIP):
            self._normal[strip, strip.stop :] = self._normal[strip.stop :, strip].T
        weights = np.linalg.solve(self._normal, self._right).astype(np.float32)
        coefficients = self._vectors_of.coefficients(weights)
        return coefficients, np.float32(OFFSET) * coefficients.sum(axis=0)

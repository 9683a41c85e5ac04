"""The least-squares SVM on landmarks (Nyström's method), fitted to kernel rows as they stream past."""

import numpy as np

from extractors.arrays import Floats
from featcomb_app.learning.blocks import Map, blocks
from featcomb_app.learning.solvers.least_squares import OFFSET, RIDGE

#: Up to this many training images, the kernel is exact.
EXACT_LIMIT = 10_000
LANDMARKS = 4000
_STRIP = 512


class LandmarkLeastSquares:
    """Minimises ``|rows @ b - targets|^2 + ridge * b.T @ K @ b``, with K the landmarks' own kernel.

    K gets a ridge too, since two landmarks may be equal.
    """

    def __init__(self, kernel: Floats, outputs: int, ridge: float = RIDGE, mapper: Map = map) -> None:
        # These equations square the kernel's condition number, so they are kept in double precision.
        self._normal = kernel.astype(np.float64)
        self._normal += OFFSET
        self._normal.flat[:: len(kernel) + 1] += RIDGE
        self._normal *= ridge
        self._right = np.zeros((len(kernel), outputs))
        self._mapper = mapper

    def add(self, rows: Floats, targets: Floats) -> None:
        wide = rows.astype(np.float64)
        wide += OFFSET
        self._right += wide.T @ targets

        def add_strip(strip: slice) -> None:
            self._normal[strip.start :, strip] += wide[:, strip.start :].T @ wide[:, strip]

        list(self._mapper(add_strip, blocks(len(self._normal), _STRIP)))

    def solve(self) -> tuple[Floats, Floats]:
        """Coefficients and bias for the rows added so far."""
        for strip in blocks(len(self._normal), _STRIP):
            self._normal[strip, strip.stop :] = self._normal[strip.stop :, strip].T
        coefficients = np.linalg.solve(self._normal, self._right)
        return coefficients.astype(np.float32), (OFFSET * coefficients.sum(axis=0)).astype(np.float32)

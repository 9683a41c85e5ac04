"""Covariance matrices as vectors (Tuzel, Porikli and Meer 2006; Arsigny and others 2006)."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.encoding.source import Source, projected_descriptors
from extractors.frame import Frame

#: Taken off every logarithm, which changes no distance but centres the values in the range of a byte.
CENTRE = 6


def second_moments(frame: Frame, source: Source, floor: float) -> Floats:
    """The covariance of an image's descriptors about the training mean."""
    values = frame.shared(projected_descriptors, source)[0].values
    return log_euclidean(values.T @ values / len(values), floor)


def log_euclidean(covariances: NDArray, floor: float) -> Floats:
    """Matrix logarithms of (..., d, d) covariances, laid out so that vector distance is matrix distance.

    They are taken of ``covariance / floor + identity``, which is defined for flat regions too.
    """
    values, vectors = np.linalg.eigh(covariances)
    logarithms = (
        vectors * (np.log1p(np.maximum(values, 0) / floor) - CENTRE)[..., None, :]
    ) @ vectors.swapaxes(-1, -2)
    rows, columns, weights = _upper_triangle(covariances.shape[-1])
    return (logarithms[..., rows, columns] * weights).astype(np.float32)


@cache
def _upper_triangle(side: int) -> tuple[NDArray, NDArray, NDArray]:
    """An entry off the diagonal stands for its mirror image too."""
    rows, columns = np.triu_indices(side)
    return rows, columns, np.where(rows == columns, 1, 2**0.5)

"""Codings in which a descriptor shares one vote among words."""

import numpy as np

from extractors.arrays import Floats
from extractors.encoding.nearest import nearest_words, squared_distances
from extractors.encoding.pooling import Codes

NEIGHBOURS = 5
SHARPNESS = 4.0


def hard(descriptors: Floats, words: Floats, spread: float) -> Codes:
    """The whole vote goes to the nearest word."""
    indices, distances = nearest_words(descriptors, words, 1)
    return Codes(indices, np.ones_like(distances))


def soft(descriptors: Floats, words: Floats, spread: float) -> Codes:
    """Every word gets a share in proportion to `exp(-SHARPNESS * distance^2 / spread)`."""
    squares = squared_distances(descriptors, words)
    shares = _shares(squares, squares.min(axis=1, keepdims=True), spread)
    return Codes(np.zeros((len(descriptors), 1), dtype=np.int32), shares)


def localized_soft(descriptors: Floats, words: Floats, spread: float) -> Codes:
    """Soft assignment among the nearest words alone."""
    indices, distances = nearest_words(descriptors, words, NEIGHBOURS)
    squares = distances**2
    return Codes(indices, _shares(squares, squares[:, :1], spread))


def _shares(squares: Floats, smallest: Floats, spread: float) -> Floats:
    shares = smallest - squares
    shares *= SHARPNESS / spread
    np.exp(np.maximum(shares, -50, out=shares), out=shares)  # Subnormal numbers would be slow.
    shares /= np.einsum("ij->i", shares)[:, None]
    return shares

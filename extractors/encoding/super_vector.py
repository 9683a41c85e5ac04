"""Super-vector coding."""

import numpy as np

from extractors.arrays import Floats
from extractors.encoding.nearest import nearest_words
from extractors.encoding.pooling import Codes

COUNT_WEIGHT = 0.25


def super_vector(descriptors: Floats, words: Floats, spread: float) -> Codes:
    """A constant and the descriptor's offset from its nearest word, in that word's block of `D + 1` values.

    Each code is divided by the root of its word's share of the image. The share is that of the whole image
    rather than of a cell, so that cells add up to the coarser levels of a pyramid.
    """
    indices, _ = nearest_words(descriptors, words, 1)
    nearest = indices[:, 0]
    blocks = np.empty((len(descriptors), words.shape[1] + 1), dtype=np.float32)
    blocks[:, 0] = COUNT_WEIGHT * spread**0.5
    np.subtract(descriptors, words[nearest], out=blocks[:, 1:])
    shares = np.bincount(nearest)[indices] / len(descriptors)
    blocks /= np.sqrt(shares * spread).astype(np.float32)
    return Codes(indices * blocks.shape[1], blocks)

"""Codings that respond to how much nearer a word is than its competitors.

Equation numbers are those of Chen, Shi and Lv, "Feature coding for image classification combining global
saliency and local difference". Global saliency and GLSC are reconstructions from that paper's abstract and
introduction: its formulas for them were not available.
"""

from collections.abc import Callable

import numpy as np

from extractors.arrays import Floats
from extractors.encoding.nearest import nearest_words
from extractors.encoding.pooling import Coder, Codes

NEIGHBOURS = 5
LARGEST_GROUP = 5

_TINY = np.float32(1e-30)


def salient_degree(distances: Floats) -> Floats:
    """Equation 2: one less the ratio of the first of `(N, K)` ascending distances to the mean of the rest."""
    others = np.einsum("ij->i", distances[:, 1:])[:, None] / (distances.shape[1] - 1)
    return _lead(distances[:, :1], others)


def group_saliency(distances: Floats) -> Floats:
    """Equation 3: the responses of the nearest `G` words, from `(N, G + 1)` ascending distances.

    Saliency falls as a group grows, so a word's maximum comes from the smallest group that holds it.
    """
    size = distances.shape[1] - 1
    # The gap after rank r counts once for each word beyond it, in every group that ends by rank r.
    counts = np.tri(size, dtype=np.float32) * np.arange(size, 0, -1, dtype=np.float32)[:, None]
    return np.diff(distances, axis=1) @ counts


def local_difference(distances: Floats) -> Floats:
    """How far each word but the last leads the last, as a share of the first word's lead (reconstructed)."""
    leads: Floats = distances[:, -1:] - distances[:, :-1] + _TINY
    return leads / leads[:, :1]


def global_saliency(descriptors: Floats, words: Floats, distances: Floats) -> Floats:
    """Equation 2 with the whole vocabulary as the competitor (reconstructed).

    An outlier is about as far from its nearest words as from all the others, so it gets little response.
    The root mean square distance to all words follows from their mean and variance, without visiting them.
    """
    offsets = descriptors - words.mean(axis=0)
    typical = np.sqrt(np.einsum("ij,ij->i", offsets, offsets) + words.var(axis=0).sum())
    return _lead(distances, typical[:, None])


def _lead(distances: Floats, competitor: Floats) -> Floats:
    return np.maximum(competitor - distances, 0) / (competitor + _TINY)


def _coder(respond: Callable[[Floats], Floats], count: int, *, scaled: bool) -> Coder:
    """Code by `respond` on the `count` nearest distances, multiplied by global saliency if `scaled`."""

    def code(descriptors: Floats, words: Floats, spread: float) -> Codes:
        indices, distances = nearest_words(descriptors, words, count)
        if len(words) == 1:  # With no competitor, the word is fully salient.
            return Codes(indices, np.ones_like(distances))
        responses = respond(distances / spread**0.5)
        responding = responses.shape[1]
        if scaled:
            responses *= global_saliency(descriptors, words, distances[:, :responding])
        return Codes(indices[:, :responding], responses)

    return code


sac = _coder(salient_degree, NEIGHBOURS, scaled=False)
gsc = _coder(group_saliency, LARGEST_GROUP + 1, scaled=False)
glsc = _coder(local_difference, NEIGHBOURS, scaled=True)
global_sac = _coder(salient_degree, NEIGHBOURS, scaled=True)
global_gsc = _coder(group_saliency, LARGEST_GROUP + 1, scaled=True)

"""What the descriptors of good images look like: clusters, each with a Gaussian of full covariance.

A descriptor's place in the frame may count in choosing its cluster, which suits a part that is held.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.encoding.nearest import nearest_words
from extractors.encoding.words import k_means

#: Descriptors are projected on this many axes, of which the last two are their place.
AXES = 32
_SAMPLES_A_CLUSTER = 40
#: A cluster that fewer groups of images share may be a flaw that was taken for good.
_FEWEST_GROUPS = 3


def sample_descriptors(grid: Floats, count: int, random: np.random.Generator) -> Floats:
    """Descriptors followed by their places. Busy ones are likelier, since a plain ground is soon learnt."""
    down, across = (random.integers(side, size=3 * count) for side in grid.shape[:2])
    values = grid[down, across]
    busy = values.std(axis=1) + 1e-3
    kept = np.argsort(random.exponential(size=len(busy)) / busy)[:count]
    return np.hstack([values[kept], _places(np.array([down[kept], across[kept]]), grid.shape)])


def _places(points: Indices, shape: tuple[int, ...]) -> Floats:
    return ((points + 0.5) / np.array(shape[:2])[:, None]).astype(np.float32).T


def fit_gaussians(
    samples: Floats, groups: Indices, *, clusters: int, place_weight: float, seed: int
) -> dict[str, Floats]:
    """`samples` are descriptors followed by their places; `groups` says where each came from."""
    random = np.random.default_rng(seed)
    few = samples[random.permutation(len(samples))[: _SAMPLES_A_CLUSTER * max(clusters, 64)]]
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(few[:, :-2].T)))
    axes = axes[:, ::-1][:, : AXES - 2]
    projection = np.zeros((samples.shape[1], AXES), np.float32)
    projection[:-2, : axes.shape[1]] = axes
    projection[-2:, -2:] = np.eye(2) * place_weight * np.sqrt(variances.sum() + 1e-6)
    points, centres = samples @ projection, k_means(few @ projection, clusters, random)

    groups = np.unique(groups, return_inverse=True)[1]
    seen = np.zeros((clusters, groups.max() + 1), bool)
    seen[nearest_words(points, centres, 1)[0][:, 0], groups] = True
    support = seen.sum(axis=1)
    centres = centres[support >= min(_FEWEST_GROUPS, support.max())]
    members = _members(points, centres)[1]
    counts = np.array([len(one) for one in members])
    scatters = np.array([one.T @ one for one in members], np.float64)
    pooled = scatters.sum(axis=0) / len(points)
    floor = 0.01 * pooled + (3e-4 * np.trace(pooled) / AXES + 1e-6) * np.eye(AXES)
    covariances = (scatters + 5 * pooled) / (counts + 5)[:, None, None] + floor
    whitening = np.linalg.inv(np.linalg.cholesky(covariances)).transpose(0, 2, 1)
    # Highlights and edges have long tails. Each cluster is judged by its own, or they would take every peak.
    for matrix, offsets in zip(whitening, members, strict=True):
        squares = np.square(offsets @ matrix).sum(axis=1)
        matrix *= 6 / (((squares**3).sum() + 5 * AXES**3) / (len(squares) + 5)) ** (1 / 6)
    return {
        "projection": projection,
        "centres": centres,
        "whitening": whitening.astype(np.float32, order="C"),
    }


def distances(grid: Floats, arrays: Mapping[str, NDArray]) -> Floats:
    """The Mahalanobis distance of each of `(rows, columns, depth)` descriptors from its nearest cluster."""
    projection, centres = arrays["projection"], arrays["centres"]
    points = grid.reshape(-1, grid.shape[2]) @ projection[:-2]
    points[:, -2:] = _places(np.indices(grid.shape[:2]).reshape(2, -1), grid.shape) @ projection[-2:, -2:]
    order, members = _members(points, centres)
    white = np.concatenate(
        [one @ whitening for one, whitening in zip(members, arrays["whitening"], strict=True)]
    )
    squares = np.empty(len(points), np.float32)
    squares[order] = np.einsum("ij,ij->i", white, white)
    return np.sqrt(squares).reshape(grid.shape[:2])


def _members(points: Floats, centres: Floats) -> tuple[Indices, list[Floats]]:
    """The rows in order of their nearest centres, and for each centre its points' offsets from it."""
    nearest = nearest_words(points, centres, 1)[0][:, 0].astype(np.int16)
    order, counts = np.argsort(nearest, kind="stable"), np.bincount(nearest, minlength=len(centres))
    offsets = points.take(order, axis=0) - np.repeat(centres, counts, axis=0)
    return order, [offsets[end - count : end] for count, end in zip(counts, np.cumsum(counts), strict=True)]

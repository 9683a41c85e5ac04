"""A normality model of the descriptors of good images: clusters, each a Gaussian of full covariance.

A descriptor's place in the frame may count in choosing its cluster, which suits a part in a fixture.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.encoding.nearest import nearest_words
from extractors.encoding.words import k_means

#: Descriptors are projected on this many axes, of which the last two are their place.
AXES = 32
#: Distances are scaled down until this is a usual one in every cluster.
USUAL = 6
_SAMPLES_A_CLUSTER = 40
#: A cluster that fewer images share may be a defect that was taken for good.
_FEWEST_IMAGES = 3
#: Each cluster's covariance is shrunk towards the pooled one, as by this many members.
_PRIOR_MEMBERS = 5
#: Even a flat or saturated patch may get this much noise, in log intensity.
_GRAIN = 0.008


def sample_descriptors(grid: Floats, count: int, random: np.random.Generator) -> Floats:
    """Descriptors followed by their places. Busy ones are likelier, as a plain ground is soon learned."""
    points = random.choice(total := grid.shape[0] * grid.shape[1], min(total, 3 * count), replace=False)
    values = grid[np.divmod(points, grid.shape[1])]
    busy = values.std(axis=1) + 1e-3
    kept = np.argsort(random.exponential(size=len(busy)) / (busy + busy.mean()))[:count]
    return np.hstack([values[kept], _places(*grid.shape[:2])[points[kept]]])


@lru_cache(maxsize=16)
def _places(rows: int, columns: int) -> Floats:
    centres = np.indices((rows, columns)).reshape(2, -1).T + 0.5
    return (centres / (rows, columns)).astype(np.float32, order="C")


class Clusters:
    """Sampled descriptors, and the rows of their images.

    All fits share these borders between clusters, so that held-out distances have the final fit's scale.
    """

    def __init__(self, samples: Floats, rows: Indices, *, count: int, place_weight: float, seed: int) -> None:
        random = np.random.default_rng(seed)
        count = min(count, 1 + len(samples) // (4 * AXES))
        few = samples[random.permutation(len(samples))[: _SAMPLES_A_CLUSTER * max(count, 64)]]
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(few[:, :-2].T)))
        axes = axes[:, ::-1][:, : AXES - 2]
        projection = np.zeros((samples.shape[1], AXES), np.float32)
        projection[:-2, : axes.shape[1]] = axes
        projection[-2:, -2:] = np.eye(2) * place_weight * np.sqrt(variances.sum() + 1e-6)
        points, centres = samples @ projection, k_means(few @ projection, count, random)
        order, parts = _by_cluster(points, centres)
        support = np.array([len(np.unique(rows[order[part]])) for part in parts])
        centres = centres[support >= min(_FEWEST_IMAGES, support.max())]
        order, parts = _by_cluster(points, centres)
        self._borders = {"projection": projection, "centres": centres}
        self._members = [(points[order[part]], rows[order[part]]) for part in parts]

    def fit(self, usable: NDArray[np.bool_]) -> dict[str, Floats]:
        """From the samples of the images that are `usable`."""
        members = [points[usable[rows]] for points, rows in self._members]
        counts = np.array([len(one) for one in members])
        means = np.array([one.mean(axis=0) if len(one) else np.zeros(AXES, np.float32) for one in members])
        offsets = [one - mean for one, mean in zip(members, means, strict=True)]
        scatters = np.array([one.T @ one for one in offsets], np.float64)
        pooled = scatters.sum(axis=0) / counts.sum()
        floor = 0.02 * pooled + (5e-4 * np.trace(pooled) / AXES + _GRAIN**2) * np.eye(AXES)
        covariances = (scatters + _PRIOR_MEMBERS * pooled) / (counts + _PRIOR_MEMBERS)[:, None, None] + floor
        whitening = np.linalg.inv(np.linalg.cholesky(covariances)).mT.astype(np.float32, order="C")
        # Each cluster is scaled by its own tail, or highlights and edges would take every peak.
        for matrix, one in zip(whitening, offsets, strict=True):
            tail = (_squares(one @ matrix) ** 3).sum() + _PRIOR_MEMBERS * USUAL**6
            matrix *= min(1, USUAL / (tail / (len(one) + _PRIOR_MEMBERS)) ** (1 / 6))
        return self._borders | {"means": means, "whitening": whitening}


def distances(grid: Floats, arrays: Mapping[str, NDArray]) -> Floats:
    """The Mahalanobis distance of each of `(rows, columns, depth)` descriptors in its nearest cluster."""
    projection = arrays["projection"]
    points = grid.reshape(-1, grid.shape[2]) @ projection[:-2]
    points[:, -2:] = _places(*grid.shape[:2]) * projection[-1, -1]
    order, parts = _by_cluster(points, arrays["centres"])
    offsets = points.take(order, axis=0)
    offsets -= np.repeat(arrays["means"], [part.stop - part.start for part in parts], axis=0)
    for part, matrix in zip(parts, arrays["whitening"], strict=True):
        np.dot(offsets[part], matrix, out=points[part])
    squares = np.empty(len(points), np.float32)
    squares[order] = _squares(points)
    return np.sqrt(squares).reshape(grid.shape[:2])


def _squares(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def _by_cluster(points: Floats, centres: Floats) -> tuple[Indices, list[slice]]:
    """The rows in order of their nearest centres, and each centre's part of that order."""
    nearest = nearest_words(points, centres, 1)[0][:, 0].astype(np.int16)
    ends = np.cumsum(np.bincount(nearest, minlength=len(centres))).tolist()
    return np.argsort(nearest, kind="stable"), list(map(slice, [0, *ends], ends))

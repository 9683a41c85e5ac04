"""For each image, the few others that could be its near-duplicates, and roughly how they lie on it.

A sketch holds the coarse light and the coarse texture of an image's middle. Each image is sketched in many
poses, and these are compared with the upright sketches of the others.
"""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.compiled import compiled
from featcomb_app.duplicates.fingerprints import SIDE, smoothed
from featcomb_app.duplicates.poses import FLIPS, TRIALS, cell_centres, pose, trial_poses
from featcomb_app.duplicates.warping import fill_samples
from featcomb_app.learning.blocks import blocks

GRID = 8
#: The share of each side that is sketched: the rest may be cropped off, or filled in after a turn.
MIDDLE = 0.72
DIMENSIONS = 32
#: Added to what a nudge changes along each axis, so that a few images do not give wild axes.
RIDGE = 2e-4
#: How many images the sketches' axes are fitted on.
SAMPLE = 256
#: In a large set, a sketch is compared with one cell of similar ones, of about this size.
CELL = 512
BLOCK = 256


#: Each image's light and texture, shape (images, 2, side, side).
Layers = NDArray[np.int8]


def coarse_layers(gray: Floats) -> Layers:
    texture = np.sqrt(smoothed(np.abs(gray - smoothed(gray, SIDE, 1)), SIDE // 2, 0.5))
    layers = np.stack([smoothed(layer, SIDE // 3, 0.6) for layer in (gray, texture)], axis=1)
    layers -= layers.mean(axis=(2, 3), keepdims=True)
    return np.rint(127 * layers / (np.abs(layers).max(axis=(2, 3), keepdims=True) + 0.01)).astype(np.int8)


def candidate_poses(aspects: Floats, numbers: Indices) -> Floats:
    """The poses that ``SketchIndex.nearest`` has numbered. Each leads from the candidate to the image."""
    trials, flips = np.divmod(numbers, len(FLIPS))
    return trial_poses(aspects, trials) @ FLIPS[flips]


class SketchIndex:
    """The sketches of known images. What it finds for an image depends on no other query."""

    def __init__(self, layers: Layers) -> None:
        self._mean, self._axes = _stable_axes(layers[:: -(-len(layers) // SAMPLE)])
        upright = np.tile(pose(), (BLOCK, 1, 1, 1))
        parts, axes = (layers[block] for block in blocks(len(layers), BLOCK)), self._axes[:, :DIMENSIONS]
        sketches = np.concatenate([self._sketches(part, upright[: len(part)], axes) for part in parts])
        self._centres, self._members = _cells(sketches)
        self._cells = [np.ascontiguousarray(sketches[members].T) for members in self._members]

    def nearest(self, layers: Layers, aspects: Floats, count: int) -> tuple[Indices, Indices]:
        """Rows of known images, the likeliest first and -1 past the last, and the numbers of their poses."""
        sketches = self._sketches(layers, trial_poses(aspects[:, None], np.arange(len(TRIALS))), self._axes)
        cells = (sketches @ self._centres.T).argmax(axis=1)
        scores = np.full((len(layers), count), -2, np.float32)
        rows, chosen = np.full((2, len(layers), count), -1, np.intp)
        for cell in np.unique(cells):
            asking = np.flatnonzero(cells == cell)
            for block in blocks(len(asking), BLOCK):
                similarities = sketches[asking[block]] @ self._cells[cell]
                images, poses = np.divmod(asking[block], len(TRIALS) * len(FLIPS))
                _keep_best(similarities, images, poses, self._members[cell], scores, rows, chosen)
        return rows, chosen

    def _sketches(self, layers: Layers, poses: Floats, axes: Floats) -> Floats:
        samples = _samples(layers, poses).reshape(-1, len(axes))
        return _unit(((samples - self._mean) @ axes).reshape(-1, DIMENSIONS))


def _samples(layers: Layers, poses: Floats) -> Floats:
    samples = np.empty((*poses.shape[:2], 2, GRID**2), np.float32)
    packed, words = np.zeros(layers.shape[-1] ** 2, np.int32), np.empty(GRID**2, np.int32)
    room = np.empty((3, GRID**2), np.float32)
    fill_samples(
        np.ascontiguousarray(layers), poses, MIDDLE * cell_centres(GRID), samples, packed, words, room
    )
    samples = samples.reshape(-1, GRID**2)
    return _unit(samples - samples.mean(axis=1, keepdims=True)).reshape(*poses.shape[:2], -1)


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + np.float32(1e-3))


def _stable_axes(layers: Layers) -> tuple[Floats, Floats]:
    """The mean sample, and the axes along which images differ most for how little a nudge moves them.

    This is linear discriminant analysis with each image as a class. The axes come once for each flip.
    """
    nudges = np.random.default_rng(0).normal(0, [0.08, 0.05, 0.05, 0.05], (64, 4)) + np.array([0, 1, 0, 0])
    poses = np.resize(np.array([pose(*nudge) for nudge in nudges]), (len(layers), 7, 3, 3))
    samples = _samples(layers, poses).astype(np.float64)
    places = np.arange(2 * GRID**2).reshape(2, GRID, GRID)
    turned = [np.rot90(places, turns, (1, 2)) for turns in range(4)]
    flips = np.array(turned + [one[..., ::-1] for one in turned]).reshape(len(FLIPS), -1)
    mean = samples.mean(axis=(0, 1))[flips].mean(axis=0)

    def scatter(deviations: NDArray[np.float64]) -> NDArray[np.float64]:
        rows = deviations.reshape(-1, len(mean))
        products = rows.T @ rows / len(rows)
        return np.mean([products[np.ix_(flip, flip)] for flip in flips], axis=0)

    within = scatter(samples - samples.mean(axis=1, keepdims=True)) + RIDGE * np.eye(len(mean))
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    spreads, axes = np.linalg.eigh(whitening.T @ scatter(samples - mean) @ whitening)
    axes = (whitening @ axes / np.maximum(spreads, 1) ** 0.25)[:, -DIMENSIONS:]
    return mean.astype(np.float32), np.hstack([axes[np.argsort(flip)] for flip in flips], dtype=np.float32)


def _cells(sketches: Floats) -> tuple[Floats, list[Indices]]:
    """Centres by k-means, and for each the sketches that are most its own. Cells overlap."""
    if len(sketches) <= 2 * CELL:
        return sketches[:1], [np.arange(len(sketches))]
    centres = sketches[:: CELL // 3]
    for _ in range(4):
        sums = np.zeros_like(centres)
        np.add.at(sums, (sketches @ centres.T).argmax(axis=1), sketches)
        centres = _unit(sums)
    similarities = centres @ sketches.T
    homes, best = similarities.argmax(axis=0), similarities.max(axis=0)
    return centres, [
        np.union1d(np.flatnonzero(homes == cell), np.argpartition(best - own, CELL)[:CELL])
        for cell, own in enumerate(similarities)
    ]


@compiled
def _keep_best(
    similarities: Floats,
    images: Indices,
    poses: Indices,
    members: Indices,
    scores: Floats,
    rows: Indices,
    chosen: Indices,
) -> None:
    """Updates each image's sorted list of ``rows``, with their ``scores`` and their ``chosen`` poses."""
    last = scores.shape[1] - 1
    for query in range(len(similarities)):
        image = images[query]
        for start in range(0, len(members), 64):
            # Counting is done in vectors, and passes over nearly everything.
            run, least, better = similarities[query, start : start + 64], scores[image, last], 0
            for at in range(len(run)):
                better += run[at] > least
            for at in range(len(run) if better else 0):
                if run[at] <= scores[image, last]:
                    continue
                place = 0
                while place < last and rows[image, place] != members[start + at]:
                    place += 1
                if run[at] <= scores[image, place]:
                    continue
                while place and scores[image, place - 1] < run[at]:
                    scores[image, place] = scores[image, place - 1]
                    rows[image, place] = rows[image, place - 1]
                    chosen[image, place] = chosen[image, place - 1]
                    place -= 1
                scores[image, place], rows[image, place] = run[at], members[start + at]
                chosen[image, place] = poses[query]

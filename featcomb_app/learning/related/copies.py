"""Exact and near copies among images: resized or recompressed, but not cropped, turned or recoloured.

A fingerprint is a small thumbnail. Coarser sketches of the thumbnails propose a few candidates for each
image, and a candidate is a copy only if no cell differs by more than recompression explains and the fine
detail agrees too. The test leans towards "different": a false copy hides real data from the held-out scores.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.blocks import blocks
from featcomb_app.learning.groups import first_alike, linked

GRAY_SIDE = 32
CHROMA_SIDE = 16
SKETCH_SIDE = 8

#: What resizing and JPEG may change, in levels of 255: in a flat cell, at most on an edge, and in colour.
FLAT_TOLERANCE = 5
EDGE_TOLERANCE = 18
CHROMA_TOLERANCE = 24
#: How fast the tolerance grows with the contrast around a cell.
TOLERANCE_SLOPE = 0.2
#: The share of the detail that may differ: 0 for equal images, about 1 for unrelated ones.
DETAIL_TOLERANCE = 0.2
#: Counted as differing in every cell, so that two almost blank images have too little detail to match.
DETAIL_DOUBT = 0.25
#: The distance between sketches at which each cell is 2 levels off.
SKETCH_RADIUS = 2.0 * SKETCH_SIDE

#: A copy that was shrunk this much, to below this side, has lost its fine detail: its sketch must do.
SHRUNK, TINY_SIDE = 1.5, 48
#: Sides are kept in one byte.
LARGE = 255

#: These bound time and memory when thousands of images are alike.
CANDIDATES = 3
WINDOW = 2048
BLOCK = 256


def fingerprint(pixels: NDArray[np.uint8], source_side: float = LARGE) -> NDArray[np.uint8]:
    """A fixed number of bytes that stand for a gray or RGB image, whose source had this mean side."""
    thumbnail = cv2.resize(pixels, (GRAY_SIDE, GRAY_SIDE), interpolation=cv2.INTER_AREA)
    if thumbnail.ndim == 2:
        thumbnail = cv2.cvtColor(thumbnail, cv2.COLOR_GRAY2RGB)
    channels = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2YCrCb)
    chroma = cv2.resize(channels, (CHROMA_SIDE, CHROMA_SIDE), interpolation=cv2.INTER_AREA)[..., 1:]
    return np.concatenate([channels[..., 0].ravel(), chroma.ravel(), [min(source_side, LARGE)]]).astype(
        np.uint8
    )


def duplicate_pairs(fingerprints: NDArray[np.uint8], others: NDArray[np.uint8] | None = None) -> Indices:
    """Row numbers of copies, shape (pairs, 2), sorted.

    Within one set, each pair is (lower, higher). With ``others``, it is (row of ``fingerprints``, row of
    ``others``). An image is paired with a few of its copies, not with all: a thousand equal images give 999
    pairs. ``duplicate_sets`` joins them.
    """
    if len(fingerprints) == 0 or (others is not None and len(others) == 0):
        return np.empty((0, 2), np.intp)
    if others is None:
        first = _first_equal(fingerprints)
        repeats = first != np.arange(len(first))
        distinct = np.flatnonzero(~repeats)
        equal = np.column_stack([first[repeats], np.flatnonzero(repeats)])
        near = _verified(distinct[_candidates(_sketches(fingerprints)[distinct])], fingerprints, fingerprints)
        pairs = np.sort(np.concatenate([equal, near]), axis=1)
    else:
        distinct = np.unique(_first_equal(others))
        pairs = _candidates(_sketches(fingerprints), _sketches(others)[distinct])
        pairs[:, 1] = distinct[pairs[:, 1]]
        pairs = _verified(pairs, fingerprints, others)
    return np.unique(pairs, axis=0)


def duplicate_sets(fingerprints: NDArray[np.uint8]) -> Indices:
    """For each image, the lowest row number among it and its copies, and the copies of those."""
    return linked(duplicate_pairs(fingerprints), len(fingerprints))


def _first_equal(fingerprints: NDArray[np.uint8]) -> Indices:
    return first_alike(row.tobytes() for row in fingerprints)


def _gray(fingerprints: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return fingerprints[:, : GRAY_SIDE**2].reshape(-1, GRAY_SIDE, GRAY_SIDE)


def _sketches(fingerprints: NDArray[np.uint8]) -> NDArray[np.float64]:
    cell = GRAY_SIDE // SKETCH_SIDE
    bands = _gray(fingerprints).reshape(-1, SKETCH_SIDE, cell, GRAY_SIDE).sum(axis=2, dtype=np.uint16)
    return bands.reshape(-1, SKETCH_SIDE**2, cell).sum(axis=2) / cell**2


def _candidates(queries: NDArray[np.float64], references: NDArray[np.float64] | None = None) -> Indices:
    """Each query's nearest references within ``SKETCH_RADIUS``; without any, its nearest later queries.

    Close sketches are close along any axis, so sorting along the widest one confines the search to a window.
    """
    within = references is None
    references = queries if references is None else references
    centred = references - references.mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1]
    query_keys, keys = queries @ axis, references @ axis
    order = np.argsort(keys, kind="stable")
    query_order = order if within else np.argsort(query_keys, kind="stable")
    keys, references = keys[order], references[order]
    half_norms = (references**2).sum(axis=1) / 2

    found = [np.empty((0, 2), np.intp)]
    for block in blocks(len(queries), BLOCK):
        rows = query_order[block]
        if within:
            start, stop = block.start, block.stop + WINDOW
        else:
            start = max(
                np.searchsorted(keys, query_keys[rows[0]]) - WINDOW,
                np.searchsorted(keys, query_keys[rows[0]] - SKETCH_RADIUS),
            )
            stop = int(np.searchsorted(keys, query_keys[rows[-1]], side="right")) + WINDOW
        stop = min(stop, int(np.searchsorted(keys, query_keys[rows[-1]] + SKETCH_RADIUS)))
        if stop <= start:
            continue
        # Half the squared distance, less a term that is the same along each row.
        costs = half_norms[start:stop] - queries[rows] @ references[start:stop].T
        limits = (SKETCH_RADIUS**2 - (queries[rows] ** 2).sum(axis=1)) / 2
        if within:
            costs[np.tril_indices(len(rows))] = np.inf
        for _ in range(CANDIDATES):
            nearest = costs.argmin(axis=1)
            cells = np.arange(len(rows)), nearest
            close = costs[cells] <= limits
            found.append(np.column_stack([rows[close], order[start + nearest[close]]]))
            costs[cells] = np.inf
    return np.concatenate(found)


def _verified(pairs: Indices, fingerprints: NDArray[np.uint8], others: NDArray[np.uint8]) -> Indices:
    def passing(pairs: Indices, *tests: Callable[[NDArray, NDArray], NDArray]) -> Indices:
        for test in tests:
            passed = np.zeros(len(pairs), bool)
            for block in blocks(len(pairs), BLOCK):
                passed[block] = test(fingerprints[pairs[block, 0]], others[pairs[block, 1]])
            pairs = pairs[passed]
        return pairs

    found = [passing(pairs, _same_detail, _same_gray), passing(pairs, _one_is_shrunk, _same_sketch)]
    return passing(np.concatenate(found), _same_colour)


def _same_detail(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.bool_]:
    alike = _gradients_agree(_gray(first).astype(np.float32), _gray(second).astype(np.float32))
    return alike | (first == second).all(axis=1)


def _one_is_shrunk(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.bool_]:
    smaller, larger = np.sort([first[:, -1], second[:, -1]], axis=0)
    return (smaller < TINY_SIDE) & (larger >= SHRUNK * smaller)


def _same_sketch(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.bool_]:
    one, other = (_sketches(side).reshape(-1, SKETCH_SIDE, SKETCH_SIDE) for side in (first, second))
    return _gradients_agree(one, other) & (np.abs(one - other) <= FLAT_TOLERANCE).all(axis=(1, 2))


def _gradients_agree(one: NDArray, other: NDArray) -> NDArray[np.bool_]:
    """Two faint textures are close in every cell, but their gradients are unrelated."""
    doubt = DETAIL_DOUBT * one.shape[1] ** 2
    return _detail(one - other) + doubt <= DETAIL_TOLERANCE * (_detail(one) + _detail(other))


def _detail(images: Floats) -> Floats:
    down, across = np.diff(images, axis=1), np.diff(images, axis=2)
    return np.einsum("nij,nij->n", down, down) + np.einsum("nij,nij->n", across, across)


def _same_gray(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """One cell is enough to tell two frames apart, so that a small defect is not averaged away."""
    one, other = _gray(first), _gray(second)
    contrast = np.minimum(_local_contrast(one), _local_contrast(other))
    tolerance = np.minimum(FLAT_TOLERANCE + np.float32(TOLERANCE_SLOPE) * contrast, EDGE_TOLERANCE)
    return (np.abs(one.astype(np.int16) - other) <= tolerance).all(axis=(1, 2))


def _local_contrast(images: NDArray[np.uint8]) -> NDArray[np.uint8]:
    # The padding keeps the images apart while OpenCV filters them as one tall strip.
    padded = np.pad(images, ((0, 0), (1, 1), (0, 0)), mode="edge")
    ranges = cv2.morphologyEx(padded.reshape(-1, GRAY_SIDE), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(ranges, np.uint8).reshape(padded.shape)[:, 1:-1]


def _same_colour(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.bool_]:
    difference = np.abs(first[:, GRAY_SIDE**2 : -1].astype(np.int16) - second[:, GRAY_SIDE**2 : -1])
    return (difference.max(axis=1) <= CHROMA_TOLERANCE) & (difference.mean(axis=1) <= FLAT_TOLERANCE)

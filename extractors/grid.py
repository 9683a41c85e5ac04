"""Local descriptors on a regular grid."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.compiled import compiled
from extractors.frame import Frame

SMALL_AREA = 160 * 160


class Descriptors(NamedTuple):
    #: Shape (count, length).
    values: Floats
    #: Shape (count, 2): the centres, down then across, as shares of the image's sides.
    positions: Floats


def grid_step(frame: Frame, step: int) -> int:
    """Small images are sampled twice as densely, or they would give too few descriptors."""
    return max(1, step // 2) if frame.pixels.shape[0] * frame.pixels.shape[1] < SMALL_AREA else step


def centred_starts(length: int, span: int, step: int) -> Indices:
    """Where windows of ``span`` start, ``step`` apart, leaving equal margins."""
    return np.arange((length - span) % step // 2, length - span + 1, step)


def grid_positions(down: NDArray, across: NDArray) -> Floats:
    positions = np.empty((len(down), len(across), 2), np.float32)
    positions[..., 0], positions[..., 1] = down[:, None], across
    return positions.reshape(-1, 2)


def sample_grid(
    layers: Sequence[tuple[Floats, int, int]], *, side: int = 4, floor: float | None = None
) -> Descriptors:
    """Descriptors of ``side`` x ``side`` samples from each layer: (map, sample spacing, grid step).

    Maps have shape (height, width, channels); one that is too small for a descriptor gives none.
    With a ``floor``, descriptors are divided by the root of their energy plus the floor, so that
    contrast counts only in nearly flat patches.
    """
    spans = [(side - 1) * spacing + 1 for _, spacing, _ in layers]
    starts = [
        [centred_starts(length, span, step) for length in maps.shape[:2]]
        for (maps, _, step), span in zip(layers, spans, strict=True)
    ]
    count = sum(len(rows) * len(columns) for rows, columns in starts)
    values = np.empty((count, side * side * layers[0][0].shape[2]), np.float32)
    points = _as_points(values, layers[0][0].shape[2])
    positions, done = np.empty((count, 2), np.float32), 0
    for (maps, spacing, _), (rows, columns) in zip(layers, starts, strict=True):
        _gather(
            _as_points(maps, maps.shape[2]), rows, columns, side, spacing, points[done:], positions[done:]
        )
        done += len(rows) * len(columns)
    if floor is not None:
        normalise_rows(values, np.float32(floor))
    return Descriptors(values, positions)


def _as_points(array: Floats, channels: int) -> NDArray:
    """The rows with each point's channels as one item, so that a loop copies them at one go."""
    rows = np.ascontiguousarray(array).reshape(len(array), math.prod(array.shape[1:]))
    return rows.view(_point_type(channels))


@cache
def _point_type(channels: int) -> np.dtype:
    return np.dtype([("channels", np.float32, (channels,))])


@compiled
def _gather(
    points: NDArray, rows: NDArray, columns: NDArray, side: int, spacing: int, out: NDArray, positions: Floats
) -> None:
    (height, width), flat, middle = points.shape, points.ravel(), ((side - 1) * spacing + 1) / 2
    offsets = np.empty(side * side, np.uint64)
    for cell in range(len(offsets)):
        offsets[cell] = (cell // side * width + cell % side) * spacing
    for i in range(len(rows)):
        for j in range(len(columns)):
            corner, row = np.uint64(rows[i] * width + columns[j]), np.uint64(i * len(columns) + j)
            positions[row, 0], positions[row, 1] = (rows[i] + middle) / height, (columns[j] + middle) / width
            for cell in range(len(offsets)):
                out[row, cell] = flat[corner + offsets[cell]]


@compiled
def normalise_rows(values: Floats, floor: np.float32) -> None:
    for row in range(len(values)):
        energy = floor
        for index in range(values.shape[1]):
            energy += values[row, index] * values[row, index]
        scale = np.float32(1) / np.sqrt(energy)
        for index in range(values.shape[1]):
            values[row, index] *= scale

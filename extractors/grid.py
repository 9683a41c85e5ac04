"""Local descriptors on a regular grid."""

from collections.abc import Sequence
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
    positions, done, offsets = [], 0, np.empty(values.shape[1], np.uint32)
    for (maps, spacing, _), span, (rows, columns) in zip(layers, spans, starts, strict=True):
        _gather(maps.ravel(), *maps.shape[1:], rows, columns, side, spacing, offsets, values[done:])
        done += len(rows) * len(columns)
        positions.append(grid_positions((rows + span / 2) / len(maps), (columns + span / 2) / maps.shape[1]))
    if floor is not None:
        normalise_rows(values, np.float32(floor))
    return Descriptors(values, np.concatenate(positions))


@compiled
def _gather(
    flat: Floats,
    width: int,
    channels: int,
    rows: NDArray,
    columns: NDArray,
    side: int,
    spacing: int,
    offsets: NDArray,
    out: Floats,
) -> None:
    for index in range(len(offsets)):
        cell = index // channels
        offsets[index] = (cell // side * width + cell % side) * spacing * channels + index % channels
    for i in range(len(rows)):
        for j in range(len(columns)):
            corner = np.uint64((rows[i] * width + columns[j]) * channels)
            row = i * len(columns) + j
            for index in range(len(offsets)):
                out[row, index] = flat[corner + offsets[index]]


@compiled
def normalise_rows(values: Floats, floor: np.float32) -> None:
    for row in range(len(values)):
        energy = floor
        for index in range(values.shape[1]):
            energy += values[row, index] * values[row, index]
        scale = np.float32(1) / np.sqrt(energy)
        for index in range(values.shape[1]):
            values[row, index] *= scale

"""Grids of local descriptors that cover a frame evenly, however large it is."""

from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.inspection.cells import CELL, resized, shrink

PATCH = 5
#: The longest side of a tile, and how far it sees into its neighbours, in pixels.
TILE, MARGIN = 768, 64
#: Views of the whole frame take it at about this many pixels.
OVERVIEW = 256 * 256


def tiled(work: Callable[[list[Floats]], NDArray], planes: list[Floats]) -> NDArray:
    """The grid that `work` gives for the planes, put together from overlapping tiles."""

    def tile(top: int, bottom: int, left: int, right: int) -> NDArray:
        above, before = min(top, MARGIN), min(left, MARGIN)
        seen = [plane[top - above : bottom + MARGIN, left - before : right + MARGIN] for plane in planes]
        grid = work(seen)
        step = len(seen[0]) // len(grid)
        return grid[above // step :, before // step :][: (bottom - top) // step, : (right - left) // step]

    down, across = (
        list(pairwise(np.linspace(0, side // CELL, -(-side // TILE) + 1).astype(int) * CELL))
        for side in planes[0].shape
    )
    return np.concatenate([np.hstack([tile(*rows, *columns) for columns in across]) for rows in down])


def overview(planes: list[Floats]) -> list[Floats]:
    height, width = planes[0].shape
    shape = whole_cells(height, width, (OVERVIEW / height / width) ** 0.5)
    return planes if height * width < 1.5 * OVERVIEW else [resized(plane, shape) for plane in planes]


def whole_cells(height: float, width: float, scale: float = 1) -> tuple[int, int]:
    return CELL * max(4, round(height * scale / CELL)), CELL * max(4, round(width * scale / CELL))


def raw_patches(planes: list[Floats], coarseness: int, stride: int) -> Floats:
    """A patch of intensity and its colour, at every `stride` pixels of planes shrunk by `coarseness`."""
    half = PATCH // 2
    padded = cv2.copyMakeBorder(shrink(planes[0], coarseness), half, half, half, half, cv2.BORDER_REFLECT_101)
    rows, columns = (side // coarseness // stride for side in planes[0].shape)
    windows = sliding_window_view(padded[stride // 2 :, stride // 2 :], (PATCH, PATCH))[::stride, ::stride]
    # Filled one value at a time, since long rows copy far more quickly than patches do.
    values = np.empty((PATCH**2 + len(planes) - 1, rows, columns), np.float32)
    values[: PATCH**2].reshape(PATCH, PATCH, rows, columns)[:] = windows.transpose(2, 3, 0, 1)
    for value, plane in zip(values[PATCH**2 :], planes[1:], strict=True):
        value[:] = shrink(plane, coarseness * stride)
    return values.transpose(1, 2, 0)

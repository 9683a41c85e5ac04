"""Filter responses for each cell of an image: lines, spots, edges and shades.

No feature changes with gain or with a colour cast, and a mirrored image gives the mirrored grid.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Pixels
from extractors.compiled import compiled, subroutine

CELL = 8
#: Features are stored as bytes, in this many steps to a factor of e.
_STEPS = 32
#: Responses weaker than this, in log intensity, count as none.
_FAINT = np.float32(0.004)
#: The length of the filters for straight lines and steps.
_LINE = 13
#: A cell knows its distance from the border up to this many cells.
_BORDER = 5
#: A level has energies, then maxima, then minima of the first few responses that have maxima.
_ENERGIES, _MAXIMA, _MINIMA = 5, 7, 5


def log_planes(pixels: Pixels, channels: int) -> list[Floats]:
    """Log intensity and, for several `channels`, how far each lies above it. Other images count as gray."""
    levels = np.arange(256, dtype=np.float32)
    logs: list = [
        cv2.LUT(band, np.log(levels / np.float32(cv2.mean(band)[0] + 1) + 0.25))
        for band in ([pixels] if pixels.ndim == 2 else cv2.split(pixels))
    ]
    intensity = sum(logs[1:], logs[0]) / np.float32(len(logs))
    bands = logs if len(logs) == channels else [intensity] * channels
    return [intensity, *(band - intensity for band in bands if channels > 1)]


def shrink(plane: NDArray, factor: int) -> NDArray:
    return resized(plane, (plane.shape[0] // factor, plane.shape[1] // factor))


def resized(plane: NDArray, shape: tuple[int, ...]) -> NDArray:
    if plane.shape[:2] == shape:
        return plane
    method = cv2.INTER_AREA if shape[0] <= plane.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(plane, shape[::-1], interpolation=method)


def cell_features(planes: list[Floats]) -> NDArray[np.int8]:
    """`(rows, columns, features)` for planes whose sides are whole numbers of cells."""
    level, levels = planes[0], []
    for side in (8, 4, 2, 1):
        if side < CELL:
            level = shrink(level, 2)
        levels.append(_responses(cv2.GaussianBlur(level, (3, 3), 0.6), side))
    local = np.concatenate(levels)
    local -= local.mean(axis=(1, 2), keepdims=True)
    shade = 3 * (level - np.median(level))
    others = [shade]
    for grid in (shade, *local[:2], *local[len(levels[0]) :][:2]):
        others += _surroundings(grid)
    for plane in planes[1:]:
        small = 6 * shrink(plane, 2)
        spots = small - cv2.blur(small, (15, 15))
        extremes = (extreme(spots, np.ones((4, 4)))[2::4, 2::4] for extreme in (cv2.dilate, cv2.erode))
        others += [shrink(small, 4), *extremes]
    down, across = (np.minimum(np.arange(n), np.arange(n)[::-1]).clip(0, _BORDER) / 2 for n in level.shape)
    others += np.broadcast_arrays(down[:, None], across)
    steps = np.concatenate([local, others], dtype=np.float32) * np.float32(_STEPS)
    return np.rint(steps.clip(-127, 127)).astype(np.int8).transpose(1, 2, 0).copy()


def _surroundings(grid: NDArray) -> list[NDArray]:
    """Broad patches, bands and long steps, and how a cell differs from its column and its row."""
    near, far, flat, tall = (cv2.blur(grid, size) for size in ((3, 3), (9, 9), (15, 3), (3, 15)))
    steps = [np.abs(cv2.Sobel(flat, -1, 0, 1)) / 2, np.abs(cv2.Sobel(tall, -1, 1, 0)) / 2]
    usual = [flat, tall, grid.mean(axis=0), grid.mean(axis=1, keepdims=True)]
    return [near, far, flat, tall, *steps, *(near - one for one in usual)]


def _responses(level: NDArray, side: int) -> Floats:
    padded = cv2.copyMakeBorder(level, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    flat, tall = cv2.blur(padded, (_LINE, 1)), cv2.blur(padded, (1, _LINE))
    wide = cv2.blur(flat, (1, _LINE))
    rows = np.empty((_ENERGIES + _MAXIMA, side, level.shape[1]), np.float32)
    pooled = np.empty((len(rows) + _MINIMA, len(level) // side, level.shape[1] // side), np.float32)
    _pool_responses(padded, flat, tall, wide, rows, np.empty(level.shape[1], np.float32), pooled)
    pooled[2] = (pooled[0] + pooled[1]) / 2 + np.abs(pooled[2])  # The energy along the stronger diagonal.
    np.sqrt(pooled[:_ENERGIES], out=pooled[:_ENERGIES])
    return np.log(np.maximum(pooled, 0) + _FAINT)


@subroutine
def _respond(level: Floats, flat: Floats, tall: Floats, wide: Floats, y: int, row: int, out: Floats) -> None:
    """Squared slopes and bends, the Hessian's eigenvalues, contrast, and straight lines and steps."""
    half, quarter = np.float32(0.5), np.float32(0.25)
    above, here, below, width = level[y - 1], level[y], level[y + 1], out.shape[2]
    # Several short loops, since the compiler vectorises only those that touch few arrays.
    for x in range(width):
        across, down = (here[x + 2] - here[x]) * half, (below[x + 1] - above[x + 1]) * half
        out[0, row, x], out[1, row, x], out[2, row, x] = across * across, down * down, across * down
    for x in range(width):
        xx = here[x] + here[x + 2] - here[x + 1] - here[x + 1]
        yy = above[x + 1] + below[x + 1] - here[x + 1] - here[x + 1]
        xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * quarter
        bend, spread = (xx + yy) * half, np.sqrt((xx - yy) * (xx - yy) * quarter + xy * xy)
        out[3, row, x], out[4, row, x] = xx * xx, yy * yy
        out[5, row, x], out[6, row, x] = bend + spread, bend - spread
    for x in range(width):
        out[7, row, x] = (wide[y, x + 1] - here[x + 1]) * half
    for x in range(width):
        out[8, row, x] = tall[y, x] + tall[y, x + 2] - tall[y, x + 1] - tall[y, x + 1]
        out[10, row, x] = abs(tall[y, x] - tall[y, x + 2]) * half
    for x in range(width):
        out[9, row, x] = flat[y - 1, x + 1] + flat[y + 1, x + 1] - flat[y, x + 1] - flat[y, x + 1]
        out[11, row, x] = abs(flat[y - 1, x + 1] - flat[y + 1, x + 1]) * half


@compiled
def _pool_responses(
    level: Floats, flat: Floats, tall: Floats, wide: Floats, rows: Floats, line: Floats, out: Floats
) -> None:
    count, side, width = rows.shape
    for cell_row in range(out.shape[1]):
        for row in range(side):
            _respond(level, flat, tall, wide, cell_row * side + row + 1, row, rows)
        for feature in range(len(out)):
            source = rows[feature if feature < count else feature - _MAXIMA]
            sign = np.float32(1 if feature < count else -1)
            for x in range(width):
                line[x] = sign * source[0, x]
            for row in range(1, side):
                if feature < _ENERGIES:
                    for x in range(width):
                        line[x] += source[row, x]
                else:
                    for x in range(width):
                        line[x] = max(line[x], sign * source[row, x])
            for cell in range(out.shape[2]):
                total = most = line[np.uint64(cell * side)]
                for step in range(1, side):
                    total += line[np.uint64(cell * side + step)]
                    most = max(most, line[np.uint64(cell * side + step)])
                out[feature, cell_row, cell] = (
                    total / np.float32(side * side) if feature < _ENERGIES else most
                )

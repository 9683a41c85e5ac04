"""Dense RootSIFT (Lowe 2004; Arandjelović and Zisserman 2012).

A descriptor is 4 x 4 cells of 8 directions. As usual for dense SIFT the window is flat, not Gaussian,
so that all descriptors of one radius are samples of one filtered map.
"""

from typing import Any

import cv2
import numpy as np

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.frame import Frame, gray, opponent_colours, rgb_bytes
from extractors.gradients import gradients, polar_gradients
from extractors.grid import Descriptors, grid_step, sample_grid

DIRECTIONS = 8
RADII = (4, 8, 12, 16)
GRID_STEP = 10
#: The largest radius sees a smoothed image, so that it describes coarser structure and not the same grain.
SMOOTHING = 1.2
#: Patches whose summed gradient is below this are faded out, so that noise in a clear sky is not magnified.
CONTRAST_FLOOR = 0.1
WORD_FLOOR = 0.4
CHROMA_FLOOR = 0.02
#: For descriptors of radius 8 on a pyramid of images: each level, with its grid step in the lattice.
LEVELS = ((0, 4), (1, 3), (2, 2), (3, 2), (4, 1), (5, 1))
QUICK_LEVELS = ((1, 4), (3, 2))
OUTLINE_LEVELS = ((2, 2), (3, 1), (4, 1), (5, 1), (6, 1))
CHROMA_LEVELS = ((2, 2), (4, 1))
CHROMA_SIDE = 3


def sift_descriptors(frame: Frame) -> Descriptors:
    """The IAC paper's setting: four radii on a 10-pixel grid."""
    return _at_four_radii(frame.shared(gray, 0), frame.shared(orientation_lattice, 0))


def hsv_sift_descriptors(frame: Frame) -> Descriptors:
    """The same on hue, saturation and value, side by side."""
    hsv = cv2.cvtColor(frame.shared(rgb_bytes), cv2.COLOR_RGB2HSV_FULL).astype(np.float32) / 255
    parts = [_at_four_radii(channel, _lattice(channel)) for channel in cv2.split(hsv)]
    return Descriptors(np.hstack([part.values for part in parts]), parts[0].positions)


def multiscale_sift_descriptors(frame: Frame, levels: tuple[tuple[int, int], ...] = LEVELS) -> Descriptors:
    """Radius 8 on a pyramid of images, so that each scale is smoothed to suit it."""
    layers = [
        (root_cells(frame.shared(orientation_lattice, level), 2), 2, grid_step(frame, step))
        for level, step in levels
    ]
    return sample_grid(layers, floor=CONTRAST_FLOOR)


def quick_sift_descriptors(frame: Frame) -> Descriptors:
    return multiscale_sift_descriptors(frame, QUICK_LEVELS)


def outline_descriptors(frame: Frame) -> Descriptors:
    """The coarse scales with opposite directions joined: an outline is the same on a light or dark ground."""
    layers = []
    for level, step in OUTLINE_LEVELS:
        lattice = frame.shared(orientation_lattice, level)
        unsigned = lattice[..., : DIRECTIONS // 2] + lattice[..., DIRECTIONS // 2 :]
        layers.append((root_cells(unsigned, 2), 2, grid_step(frame, step)))
    return sample_grid(layers, floor=CONTRAST_FLOOR)


def chroma_sift_descriptors(frame: Frame) -> Descriptors:
    """3 x 3 cells of the gradients of red against green, and of yellow against blue."""
    layers = []
    for level, step in CHROMA_LEVELS:
        channels = cv2.split(frame.shared(opponent_colours, level))[1:]
        cells = [root_cells(_lattice(channel), 2) for channel in channels]
        layers.append((np.dstack(cells), 2, grid_step(frame, step)))
    return sample_grid(layers, side=CHROMA_SIDE, floor=CHROMA_FLOOR)


def orientation_lattice(frame: Frame, level: int) -> Floats:
    return pool_directions(*frame.shared(gradients, level))


def pool_directions(magnitude: Floats, turns: Floats) -> Floats:
    """Gradients in cells of 2 pixels, shared out linearly in direction and in position."""
    height, width = magnitude.shape
    lattice = np.zeros((height // 2 + 2, width // 2 * DIRECTIONS), np.float32)
    _pool(magnitude, turns, lattice)
    return lattice[1:-1].reshape(height // 2, width // 2, DIRECTIONS)


def root_cells(lattice: Floats, spacing: int) -> Floats:
    """Square roots of the cells that are ``spacing`` lattice points wide, one at every point."""
    # A triangle over the 2-pixel triangles of the lattice is exactly the wider triangle over the pixels.
    cells = np.empty(lattice.shape, np.float32)
    _root_triangles(
        lattice.reshape(len(lattice), -1), lattice.shape[2], spacing, cells.reshape(len(cells), -1)
    )
    return cells


def _lattice(channel: Any) -> Floats:
    return pool_directions(*polar_gradients(channel))


def _at_four_radii(image: Any, sharp: Floats) -> Descriptors:
    smooth = _lattice(cv2.GaussianBlur(image, (0, 0), SMOOTHING))
    layers = [
        (root_cells(smooth if radius == RADII[-1] else sharp, radius // 4), radius // 4, GRID_STEP // 2)
        for radius in RADII
    ]
    return sample_grid(layers, floor=WORD_FLOOR)


@compiled
def _pool(magnitude: Floats, turns: Floats, lattice: Floats) -> None:
    height, width = magnitude.shape
    # The votes of a row's even pixels, then of its odd ones, each with an empty cell at both ends.
    half = (width // 2 + 2) * DIRECTIONS
    votes, shares = np.empty(2 * half, np.float32), np.empty(width, np.float32)
    lowers, uppers = np.empty(width, np.uint32), np.empty(width, np.uint32)
    starts = np.empty(width, np.int32)
    for x in range(width):
        starts[x] = x % 2 * half + (x // 2 + 1) * DIRECTIONS
    even, next_even = votes[DIRECTIONS:], votes[2 * DIRECTIONS :]
    last_odd, odd = votes[half:], votes[half + DIRECTIONS :]
    for y in range(height):
        for x in range(width):
            position = turns[y, x] * np.float32(DIRECTIONS)
            lower = np.int32(position)
            shares[x] = magnitude[y, x] * (position - np.float32(lower))
            lowers[x], uppers[x] = starts[x] + (lower & 7), starts[x] + ((lower + 1) & 7)
        for index in range(len(votes)):
            votes[index] = 0
        for x in range(width):
            votes[lowers[x]], votes[uppers[x]] = magnitude[y, x] - shares[x], shares[x]
        near, far = lattice[y // 2 + 1], lattice[y // 2 + 2 * (y % 2)]
        for index in range(len(near)):
            pooled = last_odd[index] + np.float32(3) * (even[index] + odd[index]) + next_even[index]
            near[index] += np.float32(3 / 64) * pooled
            far[index] += np.float32(1 / 64) * pooled


@compiled
def _root_triangles(lattice: Floats, channels: int, spacing: int, cells: Floats) -> None:
    """Rows hold their points' channels end to end. Beyond the border is zero."""
    height, length = lattice.shape
    margin = (spacing - 1) * channels
    padded, sums = np.zeros(length + 2 * margin, np.float32), np.empty(length, np.float32)
    column_sums, scale = padded[margin:], np.float32(1 / spacing**2)
    for y in range(height):
        for index in range(length):
            column_sums[index] = np.float32(spacing) * lattice[y, index]
        for other in range(max(y + 1 - spacing, 0), min(y + spacing, height)):
            if other != y:
                weight = np.float32(spacing - abs(other - y))
                for index in range(length):
                    column_sums[index] += weight * lattice[other, index]
        for index in range(length):
            sums[index] = np.float32(spacing) * column_sums[index]
        for reach in range(1, spacing):
            left, right = padded[margin - reach * channels :], padded[margin + reach * channels :]
            for index in range(length):
                sums[index] += np.float32(spacing - reach) * (left[index] + right[index])
        for index in range(length):
            cells[y, index] = np.sqrt(sums[index]) * scale

"""The compiled loops that warp thumbnails, and align them by the affine method of Lucas and Kanade (1981).

They call one another, so they share a file. The unknowns of a step are the move across and the move down, in
pixels, each as a weighted sum of x, y and 1.
"""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled, subroutine

#: A step of fewer pixels is not taken.
SETTLED = 0.05
#: The local contrast to which detail is scaled, and the distance between the patches in which it is compared.
CONTRAST, PATCH = 40, 7
#: Added to the energy of a patch's gradients in every direction, so that a plain edge counts for little.
ENERGY_FLOOR = 0.02 * (CONTRAST * PATCH) ** 2
#: This many patches are counted as differing, so that a few corners prove nothing.
PRIOR_PATCHES = 2.0


@compiled
def fill_samples(
    layers: NDArray[np.int8],
    poses: Floats,
    places: Floats,
    samples: Floats,
    packed: NDArray,
    words: NDArray,
    room: Floats,
) -> None:
    for image in range(len(layers)):
        for layer in range(layers.shape[1]):
            _pack(layers[image, layer], packed)
            for number in range(poses.shape[1]):
                _warp(packed, poses[image, number], places, words, room)
                for at in range(len(words)):
                    samples[image, number, layer, at] = room[0, at]


@compiled
def align(
    fixed: NDArray[np.int8],
    moving: NDArray[np.int8],
    poses: Floats,
    steps: int,
    is_finest: bool,
    scores: Floats,
    places: Floats,
    room: Floats,
    flat: Floats,
    words: NDArray,
    system: NDArray,
) -> None:
    target, warped, inside = room[0], room[1], room[2]
    side = len(target)
    for pair in range(len(poses)):
        for row in range(side):
            for column in range(side):
                target[row, column] = fixed[pair, row, column]
        _pack(moving[pair], words[0])
        _warp(words[0], poses[pair], places, words[1], flat)
        for _ in range(steps):
            _fill_system(target, warped, inside, system)
            if not _take_step(system, poses[pair], side):
                break
            _warp(words[0], poses[pair], places, words[1], flat)
        if is_finest:
            scores[pair] = 1e-6 * _patch_agreement(target, warped, inside)
        else:
            scores[pair] = 1e-6 * _correlation(target, warped, inside)


@subroutine
def _correlation(target: Floats, warped: Floats, inside: Floats) -> int:
    """In millionths, since a compiled loop returns a whole number."""
    both = one = other = np.float32(1)
    for row in range(len(target)):
        for column in range(len(target)):
            a, b = target[row, column] * inside[row, column], warped[row, column] * inside[row, column]
            both, one, other = both + a * b, one + a * a, other + b * b
    return int(1e6 * (both - 1) / np.sqrt(one * other))


@subroutine
def _patch_agreement(target: Floats, warped: Floats, inside: Floats) -> int:
    """In millionths, the mean over patches of the product of the gradients' two canonical correlations.

    Both are high only where detail agrees in two directions. Stripes and outlines, which many images have in
    common, agree in one.
    """
    shared, possible = 0.0, PRIOR_PATCHES
    for top in range(2, len(target) - PATCH, PATCH):
        for left in range(2, len(target) - PATCH, PATCH):
            axx = axy = ayy = bxx = bxy = byy = xx = xy = yx = yy = np.float32(0)
            for row in range(top, top + PATCH + 1):
                for column in range(left, left + PATCH + 1):
                    a, b, weight = target[row, column], warped[row, column], inside[row, column]
                    ax, ay = weight * (target[row, column + 1] - a), weight * (target[row + 1, column] - a)
                    bx, by = weight * (warped[row, column + 1] - b), weight * (warped[row + 1, column] - b)
                    axx, axy, ayy = axx + ax * ax, axy + ax * ay, ayy + ay * ay
                    bxx, bxy, byy = bxx + bx * bx, bxy + bx * by, byy + by * by
                    xx, xy, yx, yy = xx + ax * bx, xy + ax * by, yx + ay * bx, yy + ay * by
            one, other = abs(axx * ayy - axy**2), abs(bxx * byy - bxy**2)
            scale = np.sqrt(one + ENERGY_FLOOR * (axx + ayy + ENERGY_FLOOR))
            scale *= np.sqrt(other + ENERGY_FLOOR * (bxx + byy + ENERGY_FLOOR))
            shared += (xx * yy - xy * yx) / scale
            possible += np.sqrt(one * other) / scale
    return int(1e6 * shared / possible)


@subroutine
def _pack(image: NDArray[np.int8], packed: NDArray[np.int32]) -> None:
    """Puts each pixel and its three next neighbours in one word, so that ``_warp`` fetches them at once."""
    length = len(image)
    for row in range(length - 1):
        words, upper, lower = packed[row * length :], image[row], image[row + 1]
        for at in range(length - 1):
            words[at] = (
                upper[at] & 255 | (upper[at + 1] & 255) << 8 | (lower[at] & 255) << 16 | lower[at + 1] << 24
            )


@subroutine
def _warp(
    packed: NDArray[np.int32], pose: Floats, places: Floats, words: NDArray[np.int32], result: Floats
) -> None:
    """Samples a square image where ``pose`` takes the (2, count) ``places``.

    Of the three rows of ``result``, the first gets the values, and the second whether they lie inside the
    image. The third is room to work in, like ``words``. Only the fetching is not done in vectors.
    """
    length = np.float32(np.sqrt(len(packed)))
    half, last, zero = length / np.float32(2), length - np.float32(1.001), np.float32(0)
    xx, xy, x0 = pose[0, 0] * half, pose[0, 1] * half, pose[0, 2] * half + half - np.float32(0.5)
    yx, yy, y0 = pose[1, 0] * half, pose[1, 1] * half, pose[1, 2] * half + half - np.float32(0.5)
    across, down, values, inside, parts = places[0], places[1], result[0], result[1], result[2]
    for at in range(len(words)):
        x, y = xx * across[at] + xy * down[at] + x0, yx * across[at] + yy * down[at] + y0
        near_x, near_y = min(max(x, zero), last), min(max(y, zero), last)
        inside[at] = abs(x - near_x) + abs(y - near_y) < np.float32(0.5)
        left, top = np.floor(near_x), np.floor(near_y)
        words[at], values[at], parts[at] = np.int32(top * length + left), near_x - left, near_y - top
    for at in range(len(words)):
        words[at] = packed[np.uint32(words[at])]
    for at in range(len(words)):
        word = words[at]
        upper, lower = np.float32(np.int8(word)), np.float32(np.int8(word >> 16))
        upper += values[at] * (np.float32(np.int8(word >> 8)) - upper)
        lower += values[at] * (np.float32(np.int8(word >> 24)) - lower)
        values[at] = upper + parts[at] * (lower - upper)


@subroutine
def _fill_system(target: Floats, warped: Floats, inside: Floats, system: NDArray) -> None:
    """The (6, 7) normal equations, with the mean gradient of both images.

    Along a row, ``xy2`` sums the gradient across times the gradient down times x squared, ``ex1`` sums the
    error times the gradient across times x, and so on.
    """
    side = len(target)
    system[:] = 0
    for row in range(1, side - 1):
        xx = xy = yy = xx1 = xy1 = yy1 = xx2 = xy2 = yy2 = ex = ey = ex1 = ey1 = np.float32(0)
        for at in range(side - 2):
            column, weight = at + 1, inside[row, at + 1] * np.float32(0.25)
            across = target[row, at + 2] - target[row, at] + warped[row, at + 2] - warped[row, at]
            down = target[row + 1, column] - target[row - 1, column]
            down += warped[row + 1, column] - warped[row - 1, column]
            across, down, error = across * weight, down * weight, target[row, column] - warped[row, column]
            x = np.float32(np.int32(2 * column + 1 - side)) * np.float32(1 / side)
            a, b, c = across * across, across * down, down * down
            xx, xx1, xx2 = xx + a, xx1 + a * x, xx2 + a * x * x
            xy, xy1, xy2 = xy + b, xy1 + b * x, xy2 + b * x * x
            yy, yy1, yy2 = yy + c, yy1 + c * x, yy2 + c * x * x
            ex, ex1 = ex + error * across, ex1 + error * across * x
            ey, ey1 = ey + error * down, ey1 + error * down * x
        y = np.float32((2 * row + 1) / side - 1)
        _add_moments(system, 0, 0, xx, xx1, xx2, y)
        _add_moments(system, 0, 3, xy, xy1, xy2, y)
        _add_moments(system, 3, 0, xy, xy1, xy2, y)
        _add_moments(system, 3, 3, yy, yy1, yy2, y)
        for at, value in enumerate((ex1, ex * y, ex, ey1, ey * y, ey)):
            system[at, 6] += value


@subroutine
def _add_moments(system: NDArray, top: int, left: int, m: float, mx: float, mxx: float, y: float) -> None:
    for at, value in enumerate((mxx, mx * y, mx, mx * y, m * y * y, m * y, mx, m * y, m)):
        system[top + at // 3, left + at % 3] += value


@subroutine
def _take_step(system: NDArray, pose: Floats, side: int) -> int:
    """Solves the system and changes the pose, unless that would move it by next to nothing."""
    # Damping holds still whatever the images leave open, such as a slide along stripes.
    damping = 1 + 0.002 * (system[2, 2] + system[5, 5])
    for pivot in range(6):
        system[pivot, pivot] += damping
        for row in range(6):
            factor = (row != pivot) * system[row, pivot] / system[pivot, pivot]
            for column in range(7):
                system[row, column] -= factor * system[pivot, column]
    largest = 0.0
    for row in range(6):
        system[row, 6] /= system[row, row]
        largest = max(largest, abs(system[row, 6]))
    if largest < SETTLED:
        return 0
    for axis in range(2):
        across, down = pose[axis, 0] * 2 / side, pose[axis, 1] * 2 / side
        for term in range(3):
            pose[axis, term] += across * system[term, 6] + down * system[3 + term, 6]
    return 1

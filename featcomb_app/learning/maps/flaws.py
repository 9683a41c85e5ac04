"""Made-up flaws, painted on good images: scratches, spots, stains, dents and misplaced pieces."""

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels


def paint_flaws(pixels: Pixels, count: int, random: np.random.Generator) -> tuple[Pixels, NDArray[np.uint8]]:
    """A copy with up to `count` flaws, and a mask that numbers them from 1."""
    painted = pixels.reshape(*pixels.shape[:2], -1).copy()
    numbers = np.zeros(pixels.shape[:2], np.uint8)
    small = painted[::4, ::4].mean(axis=2, dtype=np.float32)
    busy = cv2.blur(np.abs(small - cv2.blur(small, (5, 5))), (5, 5)).astype(float) + 0.1
    number = 0
    for place in random.choice(busy.size, 3 * count + 5, p=(busy**2 / (busy**2).sum()).ravel()):
        if number == count:
            break
        reach = round(np.exp(random.uniform(np.log(6), np.log(48))))
        centre = [4 * int(one) for one in np.unravel_index(place, busy.shape)]
        box = tuple(slice(max(0, one - reach), one + reach) for one in centre)
        if numbers[box].any():
            continue
        before = painted[box].astype(np.float32)
        shape = _shape(reach, random)[tuple(slice(max(0, reach - one), None) for one in centre)]
        shape = shape[: before.shape[0], : before.shape[1], None]
        after = (before + shape * (_filling(before, random) - before)).clip(0, 255)
        inside = shape[..., 0] > 0.4
        change = np.abs(after - before).max(axis=2)[inside]
        if change.size and np.sqrt((change**2).mean()) > max(4, 0.7 * busy.flat[place]):
            painted[box] = after + 0.5
            number += 1
            numbers[box][inside] = number
    return painted.reshape(pixels.shape), numbers


def _shape(reach: int, random: np.random.Generator) -> NDArray:
    canvas = np.zeros((2 * reach, 2 * reach), np.uint8)
    if reach > 10 and random.random() < 0.5:
        angles = random.uniform(0, 2 * np.pi) + random.normal(0, 0.3, 8)
        points = np.cumsum([np.cos(angles), np.sin(angles)], axis=1).T * reach / 4.2
        points += reach - points.mean(axis=0)
        cv2.polylines(
            canvas,
            [points.astype(np.int32)],
            False,
            255,
            int(random.integers(1, 2 + reach // 12)),
            cv2.LINE_AA,
        )
    else:
        angles = np.arange(9) * 2 * np.pi / 9
        radii = random.uniform(0.4, 0.8, 9) * reach
        points = (radii * (np.cos(angles) + 1j * random.uniform(0.3, 1) * np.sin(angles))) * np.exp(
            1j * random.uniform(0, np.pi)
        )
        cv2.fillPoly(
            canvas, [(np.column_stack([points.real, points.imag]) + reach).astype(np.int32)], 255, cv2.LINE_AA
        )
    return cv2.GaussianBlur(canvas.astype(np.float32) / 255, (0, 0), random.uniform(0.4, 1.2))


def _filling(before: NDArray, random: np.random.Generator) -> NDArray:
    height, width, channels = before.shape
    kind = random.random()
    if kind < 0.3:
        turn: NDArray = cv2.getRotationMatrix2D(
            (width / 2, height / 2), random.uniform(0, 360), random.uniform(0.7, 1.4)
        )
        turn[:, 2] += random.normal(0, 0.15, 2) * (width, height)
        return np.dstack(
            [
                cv2.warpAffine(before[..., c], turn, (width, height), borderMode=cv2.BORDER_REFLECT)
                for c in range(channels)
            ]
        )
    strength = random.uniform(0.2, 1.2) * random.choice([-1, 1])
    grain = cv2.GaussianBlur(
        random.standard_normal((height, width), np.float32), (0, 0), random.uniform(0.6, 2)
    )
    tint = 1 + random.normal(0, 0.6, channels) * (channels > 1 and random.random() < 0.4)
    base = before if kind < 0.7 else before.mean(axis=(0, 1))
    return (base + 10) * np.exp(
        strength * tint * (1 + random.uniform(0, 0.6) * grain / (grain.std() + 1e-6))[..., None]
    ) - 10

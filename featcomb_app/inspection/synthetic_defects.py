"""Synthetic defects, painted on good images: scratches, spots, stains, dents and misplaced pieces."""

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels

_SMALLEST = 6


def paint_defects(
    pixels: Pixels, count: int, random: np.random.Generator, largest: int = 64
) -> tuple[Pixels, NDArray[np.uint8]]:
    """A copy with up to `count` defects that reach up to `largest` pixels, and a mask that numbers them."""
    painted, numbers, number = np.atleast_3d(pixels).copy(), np.zeros(pixels.shape[:2], np.uint8), 0
    small = painted[::4, ::4].mean(axis=2, dtype=np.float32)
    busy = cv2.blur(np.abs(small - cv2.blur(small, (5, 5))), (5, 5)).astype(float) + 0.1
    # Most fall on the part, not on a plain background.
    for place in random.choice(busy.size, 3 * count + 5, p=(busy**2 / (busy**2).sum()).ravel()):
        reach = round(_SMALLEST * (largest / _SMALLEST) ** random.random())
        down, across = (4 * one for one in divmod(int(place), busy.shape[1]))
        box = np.s_[max(0, down - reach) : down + reach, max(0, across - reach) : across + reach]
        if number == count or numbers[box].any():
            continue
        before = painted[box].astype(np.float32)
        shape = _shape(reach, random)[max(0, reach - down) :, max(0, reach - across) :]
        shape = shape[: before.shape[0], : before.shape[1]]
        after = (before + shape[..., None] * (_filling(before, random) - before)).clip(0, 255)
        change = np.abs(after - before).max(axis=2)[shape > 0.4]
        if change.size and np.sqrt((change**2).mean()) > max(3, 0.7 * busy.flat[place]):
            number += 1
            painted[box], numbers[box][shape > 0.4] = after + 0.5, number
    return painted.reshape(pixels.shape), numbers


def _shape(reach: int, random: np.random.Generator) -> NDArray:
    """A wandering line or a ragged blob, from 0 to 1."""
    is_line, turn = reach > 10 and random.random() < 0.5, np.exp(2j * np.pi * random.random())
    if is_line:
        points = np.cumsum(np.exp(1j * random.normal(0, random.uniform(0, 0.4), 8))) / 4.2
    else:
        circle = np.exp(2j * np.pi * np.arange(9) / 9)
        points = random.uniform(0.4, 0.8, 9) * (circle.real + 1j * random.uniform(0.3, 1) * circle.imag)
    corners = (((points - points.mean()) * turn).view(float).reshape(-1, 2) * reach + reach).astype(np.int32)
    canvas = np.zeros((2 * reach, 2 * reach), np.uint8)
    if is_line:
        cv2.polylines(canvas, [corners], False, 255, int(random.integers(1, 2 + reach // 12)), cv2.LINE_AA)
    else:
        cv2.fillPoly(canvas, [corners], 255, cv2.LINE_AA)
    return cv2.GaussianBlur(canvas.astype(np.float32) / 255, (0, 0), random.uniform(0.4, 1.2))


def _filling(before: NDArray, random: np.random.Generator) -> NDArray:
    """The surroundings out of place, or the surface, or a flat one, made darker or lighter."""
    (height, width, channels), kind = before.shape, random.random()
    if kind < 0.3:
        centre = (0.5 + random.normal(0, 0.15, 2)) * (width, height)
        turn = cv2.getRotationMatrix2D(centre.tolist(), random.uniform(0, 360), random.uniform(0.7, 1.4))
        size, bands = (width, height), cv2.split(before)
        return np.dstack([cv2.warpAffine(one, turn, size, borderMode=cv2.BORDER_REFLECT) for one in bands])
    noise = random.standard_normal((height, width), np.float32)
    grain = cv2.GaussianBlur(noise, (0, 0), random.uniform(0.6, 2))
    grain = 1 + random.uniform(0, 0.6) * grain[..., None] / (grain.std() + 1e-6)
    tint = 1 + random.normal(0, 0.6, channels) * (channels > 1 and random.random() < 0.4)
    strength = 0.1 * 12 ** random.random() * random.choice([-1, 1])
    surface = before if kind < 0.7 else before.mean(axis=(0, 1))
    return (surface + 10) * np.exp(strength * tint * grain) - 10

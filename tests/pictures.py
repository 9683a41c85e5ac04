"""Synthetic images and folders whose right answers are known."""

import cv2
import numpy as np
from PIL import Image

TEXTURES = ("blobs", "checks", "stripes")


def texture(kind, seed, side=48):
    random = np.random.default_rng([seed, sum(kind.encode())])
    down, across = np.mgrid[:side, :side] + random.uniform(0, 50, (2, 1, 1))
    period = random.uniform(7, 10)
    if kind == "stripes":
        pattern = np.sin(2 * np.pi * (across + random.uniform(-0.2, 0.2) * down) / period)
    elif kind == "checks":
        pattern = np.sign(np.sin(np.pi * across / period) * np.sin(np.pi * down / period))
    elif kind == "rings":
        pattern = np.sin(2 * np.pi * np.hypot(down - down.mean(), across - across.mean()) / period)
    else:
        pattern = 8 * cv2.GaussianBlur(random.normal(size=(side, side)), (0, 0), 2.5)
    values = random.uniform(110, 145) + random.uniform(40, 60) * pattern + random.normal(0, 8, (side, side))
    return values.clip(0, 255).astype(np.uint8)


def tinted(gray, seed):
    return (gray[..., None] * np.random.default_rng(seed).uniform(0.6, 1, 3)).astype(np.uint8)


def photo_like(height=64, width=80, seed=0):
    """Colour noise with structure at several scales."""
    random = np.random.default_rng(seed)
    values = sum(
        sigma * cv2.GaussianBlur(random.normal(size=(height, width, 3)), (0, 0), sigma) for sigma in (1, 2, 5)
    )
    return (128 + 80 * values).clip(0, 255).astype(np.uint8)


def arrow(pointing, seed, side=48):
    random = np.random.default_rng([seed, pointing == "left"])
    image = np.full((side, side), 200, np.uint8)
    start, end = random.integers(4, 14), random.integers(34, 44)
    cv2.arrowedLine(
        image,
        (int(start), int(random.integers(18, 30))),
        (int(end), int(random.integers(18, 30))),
        40,
        3,
        tipLength=0.4,
    )
    image = (image + random.normal(0, 6, image.shape)).clip(0, 255).astype(np.uint8)
    return image[:, ::-1].copy() if pointing == "left" else image


def save(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def texture_folder(folder, seeds, kinds=TEXTURES, suffix=".png"):
    for kind in kinds:
        for seed in seeds:
            save(texture(kind, seed), folder / kind / f"{kind}-{seed}{suffix}")
    return folder


def labelled(make, kinds, seeds):
    return [make(kind, seed) for kind in kinds for seed in seeds], [kind for kind in kinds for _ in seeds]


def surface(seed, defect=None, shape=(128, 160)):
    """Fine grain, with a short dark scratch round the (x, y) of ``defect``. The second result is its mask."""
    random = np.random.default_rng([seed, defect is not None])
    pixels = 130 + 25 * cv2.GaussianBlur(random.normal(size=shape), (0, 0), 1.2) + random.normal(0, 2, shape)
    mask = np.zeros(shape, np.uint8)
    if defect is not None:
        step = np.rint(6 * np.exp(1j * random.uniform(0, np.pi)).conj().real), random.integers(2, 6)
        cv2.line(
            mask,
            *(tuple(int(at + sign * by) for at, by in zip(defect, step, strict=True)) for sign in (-1, 1)),
            255,
            3,
        )
    return (pixels - 0.3 * mask).clip(0, 255).astype(np.uint8), mask


def flaw_place(seed, shape=(128, 160)):
    return tuple(int(np.random.default_rng([seed, side]).integers(16, side - 16)) for side in shape[::-1])


def inspection_folder(folder, good, bad, *, masks=False):
    for seed in good:
        save(surface(seed)[0], folder / "good" / f"{seed}.png")
    for seed in bad:
        pixels, mask = surface(seed, flaw_place(seed))
        save(pixels, folder / "scratch" / f"{seed}.png")
        if masks:
            save(mask, folder / "scratch" / f"{seed}_mask.png")
    return folder


def dots(count, seed, side=64):
    random, pixels = np.random.default_rng([seed, count]), np.zeros((side, side), np.uint8)
    for place in random.permutation(49)[:count]:
        cv2.circle(
            pixels, tuple(int(8 * at + 8 + random.integers(-1, 2)) for at in divmod(place, 7)), 2, 180, -1
        )
    return (pixels + random.normal(30, 4, pixels.shape)).clip(0, 255).astype(np.uint8)


def tagged(tags, seed):
    """Any of the textures, each in a corner of its own."""
    pixels = np.random.default_rng([seed, 5]).normal(128, 8, (64, 64)).clip(0, 255).astype(np.uint8)
    for at, kind in enumerate(TEXTURES):
        if kind in tags:
            pixels[at // 2 * 32 :, at % 2 * 32 :][:32, :32] = texture(kind, seed, 32)
    return pixels

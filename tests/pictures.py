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

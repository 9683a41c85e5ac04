"""Labelled tiles cut from photographs that ship inside scikit-image."""

from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image, ImageDraw

#: Each class's photograph, and the part of it that is used: left, top, right, bottom.
#: All are free of known restrictions; data/README.md has the credits.
PHOTOGRAPHS = {
    "brick": ("brick", (0, 0, 512, 512)),
    "grass": ("grass", (0, 0, 512, 512)),
    "gravel": ("gravel", (0, 0, 512, 512)),
    "cat": ("chelsea", (0, 0, 448, 300)),
    "coffee": ("coffee", (44, 0, 556, 400)),
    "galaxies": ("hubble_deep_field", (0, 0, 512, 512)),
    "tissue": ("immunohistochemistry", (0, 0, 512, 512)),
}
TILE = 64
#: Every so many columns of tiles, one is for testing. No pixel is in two tiles.
TEST_EVERY = 3
WALL_TILE = 128


def write_tiles(folder: Path) -> None:
    """Fill ``train/CLASS/`` and ``test/CLASS/``. Tiles that are there already are left alone."""
    for label, (name, region) in PHOTOGRAPHS.items():
        photograph = Image.fromarray(getattr(skimage.data, name)()).crop(region)
        for column in range(photograph.width // TILE):
            home = folder / ("test" if column % TEST_EVERY == TEST_EVERY - 1 else "train") / label
            home.mkdir(parents=True, exist_ok=True)
            for row in range(photograph.height // TILE):
                if not (path := home / f"{label}-{row}-{column}.png").exists():
                    box = (column * TILE, row * TILE, (column + 1) * TILE, (row + 1) * TILE)
                    photograph.crop(box).save(path)


def write_wall(folder: Path) -> None:
    """Fill ``good/`` with pieces of a brick wall, and ``new/`` with others, of which half get a crack."""
    wall = Image.fromarray(skimage.data.brick())
    places = [(left, top) for left in range(0, 257, 64) for top in range(0, 385, 64)]
    places += [(384, top) for top in range(0, 385, WALL_TILE)]
    for number, (left, top) in enumerate(places):
        tile, is_new = wall.crop((left, top, left + WALL_TILE, top + WALL_TILE)), left == 384
        if is_cracked := is_new and number % 2 == 0:
            random = np.random.default_rng(number)
            points = random.uniform(30, 70, 2) + np.cumsum(random.normal((4, 3), 2, (7, 2)), axis=0)
            ImageDraw.Draw(tile).line(points.ravel().tolist(), fill=50, width=2)
        path = folder / ("new" if is_new else "good") / f"{'cracked' if is_cracked else 'wall'}-{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            tile.save(path)

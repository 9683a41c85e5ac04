"""Labelled tiles cut from photographs that ship inside scikit-image."""

from pathlib import Path

import skimage.data
from PIL import Image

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


def write_tiles(folder: Path) -> None:
    """Fill ``train/CLASS/`` and ``test/CLASS/``. Tiles that are there already are left alone."""
    for label, (name, region) in PHOTOGRAPHS.items():
        photograph = Image.fromarray(getattr(skimage.data, name)()).crop(region)
        for column in range(photograph.width // TILE):
            home = folder / ("test" if column % TEST_EVERY == TEST_EVERY - 1 else "train") / label
            home.mkdir(parents=True, exist_ok=True)
            for row in range(photograph.height // TILE):
                if not (path := home / f"{label}-{row}-{column}.png").exists():
                    photograph.crop((column * TILE, row * TILE, (column + 1) * TILE, (row + 1) * TILE)).save(
                        path
                    )

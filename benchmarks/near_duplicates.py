"""Finding near-duplicates: how many of each kind are found, and how many other images are linked."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from benchmarks import datasets
from benchmarks.measuring import run_parts, show
from featcomb_app.duplicates.fingerprints import Fingerprints, fingerprint
from featcomb_app.duplicates.search import find_matches, find_near_duplicates
from featcomb_app.images.decode import decode_with_side
from featcomb_app.images.survey import fit_view

SETS = (
    *("scene15/test", "caltech101", "flower17", "neu", "eurosat", "beans"),
    *("ksdd/images", "coffee/leaf", "cells", "screw/test", "bottle/test"),
)
MOST_IMAGES, PLANTED = 600, 20
BILINEAR = Image.Resampling.BILINEAR

Random = np.random.Generator


def flipped(image: Image.Image, random: Random) -> Image.Image:
    return image.transpose(Image.Transpose(random.integers(7)))


def turned(image: Image.Image, random: Random, most: float = 15, expand: bool = False) -> Image.Image:
    return image.rotate(random.uniform(-most, most), BILINEAR, expand=expand)


def shifted(image: Image.Image, random: Random) -> Image.Image:
    return image.rotate(0, BILINEAR, translate=tuple(random.uniform(-0.1, 0.1, 2) * image.size))


def cropped(image: Image.Image, random: Random, least: float = 0.8, most: float = 0.95) -> Image.Image:
    size = random.uniform(least, most) * np.array(image.size)
    corner = random.uniform(0, image.size - size)
    return image.resize(image.size, BILINEAR, (*corner, *(corner + size)))


def recoloured(image: Image.Image, random: Random) -> Image.Image:
    for enhance in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = enhance(image).enhance(random.uniform(0.7, 1.3))
    return image


def degraded(image: Image.Image, random: Random) -> Image.Image:
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.5) * image.height / 256)))
    noise = random.normal(0, random.uniform(0, 8), pixels.shape)
    return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def several(image: Image.Image, random: Random) -> Image.Image:
    for change in (flipped, cropped, recoloured, turned, degraded):
        image = change(image, random)
    return image


KINDS: dict[str, Callable[[Image.Image, Random], Image.Image]] = {
    "halved": lambda image, _: image.reduce(2),
    "flipped": flipped,
    "turned to 15": turned,
    "turned to 180": lambda image, random: turned(image, random, 180),
    "turned, larger frame": lambda image, random: turned(image, random, 45, expand=True),
    "letterboxed": lambda image, _: ImageOps.pad(image, (max(image.size),) * 2),
    "shifted": shifted,
    "cropped to 80%": cropped,
    "cropped to 60%": lambda image, random: cropped(image, random, 0.6, 0.8),
    "recoloured": recoloured,
    "blurred, noisy": degraded,
    "several": several,
}


def exported(path: Path, kind: str, random: Random) -> bytes:
    file = io.BytesIO()
    with Image.open(path) as image:
        KINDS[kind](image.convert("RGB"), random).save(file, "JPEG", quality=75)
    return file.getvalue()


def fingerprints(originals: Sequence[Path], copies: Iterator[bytes] | None = None) -> Fingerprints:
    view = fit_view(originals, size=None, crop=None)
    return np.array([fingerprint(*decode_with_side(one, view)) for one in (*originals, *(copies or ()))])


def planted() -> None:
    """Links among the originals bound the false ones from above: the public sets hold real repeats too."""
    for name in SETS:
        random = np.random.default_rng(0)
        paths = sorted((datasets.root() / name).rglob("*.jpg"))
        paths = [paths[row] for row in random.permutation(len(paths))[:MOST_IMAGES]]
        kinds = np.repeat(list(KINDS), PLANTED)
        sources = np.arange(len(kinds)) % len(paths)
        copies = (exported(paths[row], kind, random) for row, kind in zip(sources, kinds, strict=True))
        rows, count = fingerprints(paths, copies), len(paths)
        groups = find_near_duplicates(rows).groups
        grouped = groups[count:] == groups[sources]
        matches = find_matches(rows[count:], rows[:count]).row
        matched = (matches >= 0) & (groups[matches] == groups[sources])
        links, largest = count - len(set(groups[:count])), np.bincount(groups[:count]).max()
        show(name, f"{links} links among {count} originals, {largest} at most in a group")
        for kind in KINDS:
            mine = kinds == kind
            show(f"  {kind}", f"{grouped[mine].mean():.0%} grouped, {matched[mine].mean():.0%} matched")


def exposures() -> None:
    """The list's groups were inferred from file names, and some of them are wrong."""
    folder = datasets.root() / "magnetic"
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        listed = list(csv.DictReader(file))
    for split in ("train", "test"):
        rows = [row for row in listed if row["split"] == split]
        groups = find_near_duplicates(fingerprints([folder / row["path"] for row in rows])).groups
        tiles = [row["group"] for row in rows]
        pieces = len(set(zip(groups, tiles, strict=True)))
        show(
            f"magnetic, {split}",
            f"{len(set(groups))} groups for {len(set(tiles))} listed tiles in {len(rows)} images; "
            f"{pieces - len(set(tiles))} splits, {pieces - len(set(groups))} joins",
        )


if __name__ == "__main__":
    run_parts(__doc__, {"planted": planted, "exposures": exposures})

"""The benchmark sets and their protocols. ``FEATCOMB_DATASETS`` names the folder that holds them."""

import gzip
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from featcomb_app.analysis.splits import random_splits
from featcomb_app.datasets.reading import read_dataset, read_splits

#: Each protocol's set, training images a class, and number of splits. None stands for the official splits.
PROTOCOLS = {
    "scene15": ("scene15", 100, 5),
    "caltech101": ("caltech101", 30, 3),
    "flower17": ("flower17", None, 3),
    **{f"{name}-few": (name, 20, 5) for name in ("flower17", "neu", "eurosat", "beans")},
}
FASHION_FILES = Path(os.environ.get("FEATCOMB_FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))


def root() -> Path:
    if "FEATCOMB_DATASETS" not in os.environ:
        raise SystemExit(
            "Set FEATCOMB_DATASETS to the folder of benchmark sets; docs/benchmarks.md lists them."
        )
    return Path(os.environ["FEATCOMB_DATASETS"]).resolve()


@dataclass(frozen=True)
class Images:
    paths: list[Path]
    labels: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: NDArray | slice) -> "Images":
        return Images([self.paths[row] for row in np.arange(len(self))[rows]], self.labels[rows])

    def sample(self, count: int) -> "Images":
        return self[np.random.default_rng(0).permutation(len(self))[:count]]

    def write_list(self, path: Path) -> Path:
        rows = [f'"{image}",{label}\n' for image, label in zip(self.paths, self.labels, strict=True)]
        path.write_text("path,label\n" + "".join(rows), encoding="utf-8")
        return path


def images_in(folder: Path) -> Images:
    listed = read_dataset([folder], purpose="all").examples
    return Images([image.source for image in listed], np.array([image.label for image in listed]))


def splits(protocol: str) -> Iterator[tuple[Images, Images]]:
    """Training and test images."""
    name, per_class, count = PROTOCOLS[protocol]
    if per_class is None:
        listed, columns = read_splits(root() / f"{name}-splits.csv", root=root())
        images = Images([image.source for image in listed], np.array([image.label for image in listed]))
        for column in map(np.array, columns.values()):
            yield images[column != "test"], images[column == "test"]
        return
    images = images_in(root() / name)
    labels = np.unique(images.labels, return_inverse=True)[1]
    for split in random_splits(labels, np.arange(len(images)), [per_class], count, seed=0):
        yield images[split.train[0]], images[split.test[0]]


def fashion_mnist(scratch: Path, part: str) -> Images:
    """The ``train`` or ``t10k`` images as PNG files, in a random order."""
    folder = scratch / f"fashion-{part}"
    if not folder.exists():
        pixels, labels = (
            np.frombuffer(gzip.decompress((FASHION_FILES / name).read_bytes()), np.uint8, offset=offset)
            for name, offset in ((f"{part}-images-idx3-ubyte.gz", 16), (f"{part}-labels-idx1-ubyte.gz", 8))
        )
        for number, (image, label) in enumerate(zip(pixels.reshape(-1, 28, 28), labels, strict=True)):
            (folder / str(label)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(folder / str(label) / f"{number}.png")
    images = images_in(folder)
    return images.sample(len(images))

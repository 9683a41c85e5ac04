"""Accuracy and ``unfamiliar`` when only the test images drift, and ``unfamiliar`` on other sets' images."""

import io
from collections import defaultdict
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks import datasets
from benchmarks.accuracy import accuracy_of, probe
from benchmarks.measuring import run_parts, show
from featcomb_app import ImageClassifier
from featcomb_app.model.predictor import Predictor

FEW_SHOT = ("flower17-few", "neu-few", "eurosat-few", "beans-few")
TESTED = 340
OTHER_IMAGES = 60


def _jpeg(image: NDArray, random: np.random.Generator) -> NDArray:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=35)
    return np.asarray(Image.open(file))


#: Training never imitates the last two.
DRIFTS: dict[str, Callable[[NDArray, np.random.Generator], NDArray]] = {
    "clean": lambda image, random: image,
    "blur": lambda image, random: cv2.GaussianBlur(image, (0, 0), 1),
    "JPEG": _jpeg,
    "noise": lambda image, random: image + random.normal(0, 8, image.shape),
    "gain": lambda image, random: image * 0.7,
    "cast": lambda image, random: np.atleast_3d(image) * np.array([1.08, 1, 0.92]),
    "motion": lambda image, random: cv2.blur(image, (3, 1)),
    "gamma": lambda image, random: 255 * (image / 255) ** 0.8,
}


def under_drift(images: datasets.Images, kind: str) -> list[NDArray]:
    random = np.random.default_rng(0)
    opened = (Image.open(path) for path in images.paths)
    arrays = (np.asarray(image if image.mode == "L" else image.convert("RGB")) for image in opened)
    return [np.rint(DRIFTS[kind](array, random)).clip(0, 255).astype(np.uint8) for array in arrays]


@cache
def _model(protocol: str, preset: str = "default") -> Predictor:
    train = next(datasets.splits(protocol))[0]
    return ImageClassifier(preset).fit(train.paths, train.labels).model_


def camera() -> None:
    """On each set's first split. In brackets, the share marked unfamiliar."""
    from benchmarks.resnet import ResNet18

    network, losses = ResNet18(), defaultdict(list)
    for protocol in FEW_SHOT:
        train, test = next(datasets.splits(protocol))
        test, peer = test.sample(TESTED), probe(network.embed(train.paths), train.labels)
        cells: dict[str, list[str]] = defaultdict(list)
        clean = {}
        for kind in DRIFTS:
            images = under_drift(test, kind)
            cells["ResNet-18"].append(f"{kind} {accuracy_of(test.labels, peer(network.embed(images))):.1f}")
            for preset in ("default", "fast"):
                predictions = _model(protocol, preset).classify(images)
                accuracy = accuracy_of(test.labels, [one.label for one in predictions])
                unfamiliar = 100 * np.mean([one.status == "unfamiliar" for one in predictions])
                cells[preset].append(f"{kind} {accuracy:.1f} ({unfamiliar:.0f})")
                losses[preset] += [clean.setdefault(preset, accuracy) - accuracy] * (kind != "clean")
        for system, row in cells.items():
            show(f"{system} on {protocol}", "; ".join(row))
    for preset, points in losses.items():
        show(f"Points lost with {preset}", f"mean {np.mean(points):.1f}, worst {max(points):.1f}")


def out_of_distribution() -> None:
    """Every model against every other set."""
    shares = []
    for protocol in (*FEW_SHOT, "scene15", "caltech101"):
        own, row = datasets.PROTOCOLS[protocol][0], {}
        for other in sorted({name for name, *_ in datasets.PROTOCOLS.values()} - {own}):
            paths = datasets.images_in(datasets.root() / other).sample(OTHER_IMAGES).paths
            row[other] = 100 * np.mean(
                [one.status == "unfamiliar" for one in _model(protocol).classify(paths)]
            )
        show(
            f"Unfamiliar to a model of {protocol}",
            "; ".join(f"{name} {share:.0f}" for name, share in row.items()),
        )
        shares += row.values()
    show("Mean over the pairs", f"{np.mean(shares):.1f}%")


if __name__ == "__main__":
    run_parts(__doc__, {"camera": camera, "out-of-distribution": out_of_distribution})

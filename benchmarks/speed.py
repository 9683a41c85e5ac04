"""The default and fast presets against ResNet-18, as whole processes on the same cores."""

import shutil
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import datasets
from benchmarks.datasets import Images
from benchmarks.measuring import SCRATCH, featcomb, python, run_parts, seconds, show, side_by_side

LABELLED = 2000


def _resnet(*arguments: object) -> float:
    return python("-m", "benchmarks.resnet", *arguments).seconds


def _ours(*arguments: object, **environment: object) -> float:
    return featcomb(*arguments, **environment).seconds


def _label(model: Path, folder: Path, *options: object) -> float:
    return _ours("label", model, folder, "-o", SCRATCH / "labels.csv", "--overwrite", *options)


def _training_list(protocol: str) -> Path:
    return next(datasets.splits(protocol))[0].write_list(SCRATCH / f"{protocol}.csv")


@cache
def _trained(protocol: str, preset: str) -> tuple[Path, float]:
    path = SCRATCH / f"{protocol}-{preset}.model"
    run = featcomb("train", _training_list(protocol), "-o", path, "--preset", preset, "--no-cache")
    show(f"Training {preset} on {protocol}", f"{run}; model {path.stat().st_size / 1e6:.1f} MB")
    return path, run.seconds


def _model(protocol: str, preset: str = "default") -> Path:
    return _trained(protocol, preset)[0]


@cache
def _head() -> Path:
    """ResNet's classifier. Its classes have no bearing on its speed."""
    _resnet(
        "train",
        next(datasets.splits("eurosat-few"))[0].write_list(SCRATCH / "head.csv"),
        SCRATCH / "head.npz",
    )
    return SCRATCH / "head.npz"


def _folder_of(images: Images, name: str, count: int) -> Path:
    folder = SCRATCH / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number in range(count):
        shutil.copy(images.paths[number % len(images)], folder / f"{number}.jpg")
    return folder


def training() -> None:
    listed, _ = _training_list("scene15"), _head()
    ours, theirs = _trained("scene15", "default")[1], _resnet("train", listed, SCRATCH / "timed.npz")
    audit = _ours("audit", listed, "--no-cache")
    show("Training on Scene-15", f"{ours:.1f} s against ResNet-18's {theirs:.1f} s: {theirs / ours:.2f}x")
    show("Audit of the same images", f"{audit:.1f} s: {audit / ours:.2f} times training")


def labelling() -> None:
    for protocol, presets in (("scene15", ("default", "fast")), ("flower17", ("default",))):
        folder = _folder_of(next(datasets.splits(protocol))[1], "unlabelled", LABELLED)
        contenders = [partial(_label, _model(protocol, preset), folder) for preset in presets]
        theirs, *times = side_by_side(1, partial(_resnet, "classify", _head(), folder), *contenders)
        for preset, ours in zip(presets, times, strict=True):
            rates = f"{LABELLED / ours:.0f} images/s against ResNet-18's {LABELLED / theirs:.0f}"
            show(f"Labelling with {preset}, {protocol}", f"{rates}: {theirs / ours:.2f}x")


def _median_seconds(work: Callable[[], object]) -> float:
    return float(np.median([seconds(work) for _ in range(30)]))


def one_image() -> None:
    import featcomb_app
    from benchmarks.resnet import ResNet18

    path, model = next(datasets.splits("scene15"))[1].paths[0], _model("scene15")
    ours, theirs = side_by_side(
        5, partial(_ours, "classify", model, path), partial(_resnet, "classify", _head(), path)
    )
    show("classify, whole process", f"{ours:.2f} s against ResNet-18's {theirs:.2f} s: {theirs / ours:.1f}x")
    show("--help", featcomb("--help"))
    predictor, network = featcomb_app.load(model), ResNet18()
    ours, theirs = side_by_side(
        5,
        *(
            partial(_median_seconds, work)
            for work in (partial(predictor.predict, path), partial(network.embed, [path]))
        ),
    )
    show(
        "One image from Python",
        f"{1000 * ours:.1f} ms against ResNet-18's {1000 * theirs:.1f}: {theirs / ours:.1f}x",
    )


_DECODE = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from PIL import Image
def decode(path):
    with Image.open(path) as image:
        image.draft(None, (256, 256))
        image.load()
list(ThreadPoolExecutor().map(decode, Path(sys.argv[1]).iterdir()))
"""


def photograph(source: Path, path: Path) -> None:
    """24 megapixels with grain, which makes a file of a camera's usual size."""
    pixels = np.asarray(Image.open(source).convert("RGB").resize((6000, 4000), Image.Resampling.BICUBIC))
    grain = np.random.default_rng(0).integers(0, 14, (4000, 6000, 1), np.uint8)
    Image.fromarray(np.minimum(pixels, 255 - grain) + grain).save(path, quality=92)


def photographs() -> None:
    originals = [SCRATCH / f"large-{number}.jpg" for number in range(4)]
    for source, path in zip(next(datasets.splits("flower17"))[1].sample(4).paths, originals, strict=True):
        photograph(source, path)
    folder = _folder_of(Images(originals, np.arange(4).astype(str)), "photographs", 192)
    ours, decoding = side_by_side(
        1, partial(_label, _model("flower17"), folder), lambda: python("-c", _DECODE, folder).seconds
    )
    megabytes = originals[0].stat().st_size / 1e6
    show(
        f"Labelling 192 24-megapixel JPEGs of {megabytes:.0f} MB",
        f"{ours:.1f} s against {decoding:.1f} s to decode: {ours / decoding:.2f} times",
    )
    shutil.rmtree(folder)


def first_run() -> None:
    compiled = SCRATCH / f"compiled-{time.time_ns()}"
    train = partial(
        _ours,
        "train",
        _training_list("beans-few"),
        "-o",
        SCRATCH / "first.model",
        "--no-cache",
        NUMBA_CACHE_DIR=compiled,
    )
    first, second = train(), train()
    show("The first training after installing", f"{first:.1f} s, then {second:.1f} s")
    shutil.rmtree(compiled)


if __name__ == "__main__":
    parts = {
        "training": training,
        "labelling": labelling,
        "one-image": one_image,
        "photographs": photographs,
        "first-run": first_run,
    }
    run_parts(__doc__, parts)

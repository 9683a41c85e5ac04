"""The default and fast presets against ResNet-18 in ONNX Runtime, as whole processes on the same cores."""

import os
import shutil
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

import featcomb_app
from benchmarks import datasets
from benchmarks.datasets import Images
from benchmarks.measuring import SCRATCH, featcomb, python, run_parts, seconds, show, side_by_side
from benchmarks.resnet import PRECISIONS, ResNet18, vector_instructions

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
    listed = next(datasets.splits("eurosat-few"))[0].write_list(SCRATCH / "head.csv")
    for precision in reversed(PRECISIONS):  # This also builds each network's file.
        _resnet("train", listed, SCRATCH / "head.npz", precision)
    return SCRATCH / "head.npz"


def folder_of(images: Images, name: str, count: int) -> Path:
    folder = SCRATCH / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number in range(count):
        shutil.copy(images.paths[number % len(images)], folder / f"{number}.jpg")
    return folder


def _against(ours: float, peers: list[float]) -> str:
    return "; ".join(
        f"{precision} {theirs:.3g} s, {theirs / ours:.2f}x"
        for precision, theirs in zip(PRECISIONS, peers, strict=True)
    )


def _peers(command: str, *arguments: object) -> list[Callable[[], float]]:
    return [partial(_resnet, command, *arguments, precision) for precision in PRECISIONS]


def training() -> None:
    listed, _ = _training_list("scene15"), _head()
    ours = _trained("scene15", "default")[1]
    show(
        "Training on Scene-15",
        f"{ours:.1f} s; {_against(ours, side_by_side(1, *_peers('train', listed, SCRATCH / 'timed.npz')))}",
    )


def labelling() -> None:
    """Each model labels images of its own set. The peer's speed does not depend on them."""
    contenders = {}
    for protocol, preset in (
        ("scene15", "default"),
        ("scene15", "fast"),
        ("flower17-few", "default"),
        ("neu-few", "default"),
    ):
        folder = folder_of(next(datasets.splits(protocol))[1], f"unlabelled-{protocol}", LABELLED)
        contenders[f"{preset}, {protocol}"] = partial(_label, _model(protocol, preset), folder)
    times = side_by_side(
        1, *_peers("classify", _head(), SCRATCH / "unlabelled-scene15"), *contenders.values()
    )
    for name, ours in zip(contenders, times[len(PRECISIONS) :], strict=True):
        show(
            f"Labelling {LABELLED} images with {name}",
            f"{ours:.1f} s; {_against(ours, times[: len(PRECISIONS)])}",
        )


def earlier_version() -> None:
    """Against the source that ``FEATCOMB_EARLIER`` names, such as a checkout of 1.0.0."""
    if not (earlier := os.environ.get("FEATCOMB_EARLIER")):
        return
    listed, folder = (
        _training_list("scene15"),
        folder_of(next(datasets.splits("scene15"))[1], "unlabelled", LABELLED),
    )

    def run(*arguments: object) -> list[float]:
        return side_by_side(
            1,
            *(
                partial(
                    lambda source, name: (
                        python(
                            "-P",
                            "-m",
                            "featcomb_app",
                            *(str(one).format(name) for one in arguments),
                            PYTHONPATH=source,
                        ).seconds
                    ),
                    *version,
                )
                for version in ((Path.cwd(), "now"), (earlier, "earlier"))
            ),
        )

    model = SCRATCH / "{}.model"
    for preset in ("paper", "default"):
        for command in (
            ("train", listed, "-o", model, "--preset", preset, "--no-cache"),
            ("label", model, folder, "-o", SCRATCH / "{}.csv", "--overwrite"),
        ):
            now, before = run(*command)
            show(f"{command[0]}, {preset}", f"{now:.1f} s against {before:.1f} s: {now / before:.2f} times")


def _median_seconds(work: Callable[[], object]) -> float:
    return float(np.median([seconds(work) for _ in range(30)]))


def one_image() -> None:
    path, model = next(datasets.splits("scene15"))[1].paths[0], _model("scene15")
    ours, *peers = side_by_side(
        5, partial(_ours, "classify", model, path), *_peers("classify", _head(), path)
    )
    show("classify, whole process", f"{ours:.2f} s; {_against(ours, peers)}")
    show("--help", featcomb("--help"))
    works = [
        partial(featcomb_app.load(model).predict, path),
        *(partial(ResNet18(one).embed, [path]) for one in PRECISIONS),
    ]
    ours, *peers = side_by_side(3, *(partial(_median_seconds, work) for work in works))
    show("One image from Python", f"{1000 * ours:.1f} ms; {_against(ours, peers)}")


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
    folder = folder_of(Images(originals, np.arange(4).astype(str)), "photographs", 192)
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
        "earlier-version": earlier_version,
    }
    show("Vector instructions", vector_instructions())
    run_parts(__doc__, parts)

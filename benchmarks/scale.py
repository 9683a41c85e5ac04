"""Retraining, large training sets, large labelling jobs, and more cores."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

import featcomb_app
from benchmarks import datasets
from benchmarks.datasets import Images
from benchmarks.measuring import SCRATCH, featcomb, run_parts, show
from featcomb_app.learning.solvers.landmarks import EXACT_LIMIT


def retraining() -> None:
    train, test = next(datasets.splits("scene15"))
    cache, first, second = SCRATCH / "cache", SCRATCH / "first.model", SCRATCH / "second.model"
    shutil.rmtree(cache, ignore_errors=True)
    mislabelled, rows = train.labels.copy(), np.random.default_rng(0).choice(len(train), 20, replace=False)
    mislabelled[rows] = train.labels[(rows + 100) % len(train)]
    before = featcomb(
        "train",
        Images(train.paths, mislabelled).write_list(SCRATCH / "before.csv"),
        "-o",
        first,
        FEATCOMB_CACHE=cache,
    )
    lists = [train.write_list(SCRATCH / "corrected.csv"), test.sample(15).write_list(SCRATCH / "added.csv")]
    after = featcomb("train", *lists, "--from", first, "-o", second, FEATCOMB_CACHE=cache)
    show("Retraining Scene-15", f"{after} against {before}: {before.seconds / after.seconds:.1f}x")


def _accuracy(model: Path) -> float:
    datasets.fashion_mnist(SCRATCH, "t10k")
    return (
        100 * json.loads(featcomb("evaluate", model, SCRATCH / "fashion-t10k", "--json").output)["accuracy"]
    )


def large_set() -> None:
    images, runs = datasets.fashion_mnist(SCRATCH, "train"), []
    for count in (6000, 60_000):
        model = SCRATCH / f"fashion-{count}.model"
        runs.append(
            featcomb("train", images[:count].write_list(SCRATCH / "fashion.csv"), "-o", model, "--no-cache")
        )
        show(f"Training on {count} images", f"{runs[-1]}; model {model.stat().st_size / 1e6:.0f} MB")
    show(
        "Ten times the images",
        f"{runs[1].seconds / runs[0].seconds:.1f} times the time; test accuracy {_accuracy(model):.2f}",
    )


def landmarks() -> None:
    listed = datasets.fashion_mnist(SCRATCH, "train")[:EXACT_LIMIT].write_list(SCRATCH / "fashion.csv")
    for name, limit in (("Exact kernel", EXACT_LIMIT), ("Landmarks", EXACT_LIMIT - 1)):
        with mock.patch("featcomb_app.learning.solvers.landmarks.EXACT_LIMIT", limit):
            featcomb_app.train(listed, cache=False).save(SCRATCH / "switch.model")
        show(f"{name}, {EXACT_LIMIT} images", f"test accuracy {_accuracy(SCRATCH / 'switch.model'):.2f}")


def crops(folder: Path, classes: int, per_class: int, side: int, suffix: str, skip: int = 0) -> Path:
    """A class is random crops of one photograph. ``skip`` passes over so many photographs."""
    shutil.rmtree(folder, ignore_errors=True)
    random = np.random.default_rng(0)
    for label, source in enumerate(
        datasets.images_in(datasets.root() / "flower17").sample(skip + classes).paths[skip:]
    ):
        (folder / str(label)).mkdir(parents=True)
        photograph = Image.open(source)
        for number in range(per_class):
            left, top = random.integers(0, 96, 2)
            box = (left, top, left + random.integers(120, 160), top + random.integers(120, 160))
            photograph.resize((side, side), box=box).save(folder / str(label) / f"{number}{suffix}")
    return folder


def many_classes() -> None:
    folder, model = crops(SCRATCH / "many", 1000, 10, 64, ".jpg"), SCRATCH / "many.model"
    run = featcomb("train", folder, "-o", model, "--no-cache")
    show(
        "1,000 classes of 10 images",
        f"{run}; model {model.stat().st_size / 1e6:.0f} MB",
    )


def many_files() -> None:
    images, model, runs = datasets.fashion_mnist(SCRATCH, "train"), SCRATCH / "icons.model", []
    featcomb(
        "train",
        images[:300].write_list(SCRATCH / "icons.csv"),
        "-o",
        model,
        "--features",
        "hog180,lbp_whole",
        "--no-cache",
    )
    folder = SCRATCH / "many-files"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for start, count in ((0, 20_000), (20_000, 200_000)):
        for number in range(start, count):
            os.link(images.paths[number % len(images)], folder / f"{number}.png")
        runs.append(featcomb("label", model, folder, "-o", SCRATCH / "labels.csv", "--overwrite"))
        show(f"Labelling {count} files in one folder", runs[-1])
    show(
        "Ten times the files",
        f"{runs[1].seconds / runs[0].seconds:.1f} times the time, "
        f"{runs[1].megabytes / runs[0].megabytes:.2f} times the memory",
    )
    shutil.rmtree(folder)


def cores() -> None:
    data, model = datasets.root() / "scene15", SCRATCH / "cores.model"
    featcomb(
        "train",
        next(datasets.splits("scene15"))[0].sample(450).write_list(SCRATCH / "cores.csv"),
        "-o",
        model,
        "--no-cache",
    )
    label = partial(featcomb, "label", model, data, "-o", SCRATCH / "labels.csv", "--overwrite")
    one, two = label("--jobs", 1).seconds, label("--jobs", 2).seconds
    show("Labelling Scene-15 on two cores against one", f"{two:.1f} s against {one:.1f} s: {one / two:.2f}x")

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    scheduler = [
        "scheduler",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = ["worker", address, "--host", "127.0.0.1", "--nthreads", "1"]
    with ExitStack() as stack:
        for command in (scheduler, worker, worker):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *command, "--no-dashboard"], stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.terminate)
        featcomb(
            "label",
            model,
            min((data / "train").iterdir()),
            "-o",
            SCRATCH / "labels.csv",
            "--overwrite",
            "--scheduler",
            address,
        )
        cluster = label("--scheduler", address).seconds
    show(
        "Two Dask workers against two local jobs",
        f"{cluster:.1f} s against {two:.1f} s: {two / cluster:.0%} of the rate",
    )


if __name__ == "__main__":
    run_parts(
        __doc__,
        {
            "retraining": retraining,
            "large-set": large_set,
            "landmarks": landmarks,
            "many-classes": many_classes,
            "many-files": many_files,
            "cores": cores,
        },
    )

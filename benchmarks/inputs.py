"""Every command and Python entry point, with every preset, on inputs that nothing was tuned to."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np

import featcomb_app
from benchmarks import datasets
from benchmarks.measuring import SCRATCH, featcomb, run_parts, seconds, show
from benchmarks.scale import crops
from benchmarks.speed import folder_of, photograph
from featcomb_app.presets import PRESETS


def _photographs() -> Path:
    folder = SCRATCH / "inputs"
    shutil.rmtree(folder, ignore_errors=True)
    for number, source in enumerate(datasets.images_in(datasets.root() / "beans").sample(10).paths):
        (folder / str(number % 2)).mkdir(parents=True, exist_ok=True)
        photograph(source, folder / str(number % 2) / f"{number}.jpg")
    return folder


INPUTS = {
    "10-tiffs": partial(crops, SCRATCH / "inputs", 2, 5, 256, ".tif"),
    "10-photographs": _photographs,
    "500-classes": partial(crops, SCRATCH / "inputs", 500, 4, 32, ".png"),
    "10000-icons": partial(crops, SCRATCH / "inputs", 20, 500, 32, ".png"),
}


def time_all(name: str) -> None:
    folder, model = INPUTS[name](), SCRATCH / "inputs.model"
    images = datasets.images_in(folder).sample(200)
    held_back = crops(SCRATCH / "held-back", 2, 100, 64, ".png", skip=600)
    for preset in PRESETS:
        commands = {
            "train": (folder, "-o", model, "--preset", preset, "--no-cache"),
            "classify": (model, images.paths[0]),
            "label": (model, folder, "-o", SCRATCH / "labels.csv", "--overwrite"),
            "inspect": (model,),
        }
        if preset == "default":
            commands |= {"evaluate": (model, held_back), "audit": (folder, "--no-cache")}
            commands["compare"] = (
                folder,
                "--train-per-class",
                3,
                "--splits",
                1,
                "--methods",
                "average,iac",
                "--no-cache",
            )
        times = {command: featcomb(command, *arguments).seconds for command, arguments in commands.items()}
        times["load()"] = seconds(partial(featcomb_app.load, model))
        times[f"predict() of {len(images)}"] = seconds(
            partial(featcomb_app.load(model).predict, images.paths)
        )
        show(f"{name}, {preset}", ", ".join(f"{command} {time:.2f}" for command, time in times.items()))


def tasks() -> None:
    """The other tasks on 300 JPEGs, whose labels mean nothing."""
    paths, model = (
        datasets.images_in(datasets.root() / "caltech101").sample(300).paths,
        SCRATCH / "inputs.model",
    )
    folder = folder_of(datasets.Images(paths, np.arange(300)), "tasks", 300)
    for task, labels in {"tags": ["a|b", "b", "c"], "number": [1, 2.5, 40], "anomaly": ["good"] * 3}.items():
        listed = datasets.Images(paths, np.resize(labels, 300)).write_list(SCRATCH / "tasks.csv")
        commands = {
            "train": (listed, "-o", model, "--task", task, "--no-cache"),
            "classify": (model, paths[0]),
            "label": (model, folder, "-o", SCRATCH / "labels.csv", "--overwrite"),
        }
        show(
            task,
            ", ".join(
                f"{command} {featcomb(command, *arguments).seconds:.2f}"
                for command, arguments in commands.items()
            ),
        )


if __name__ == "__main__":
    run_parts(__doc__, {name: partial(time_all, name) for name in INPUTS} | {"tasks": tasks})

"""Tags and numbers, beside logistic and ridge regression on a frozen ResNet-18.

Odd rows train; even rows test.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.metrics import average_precision_score

import featcomb_app
from benchmarks import datasets
from benchmarks.measuring import run_parts, seconds, show, side_by_side
from benchmarks.resnet import ResNet18, logistic_regression
from featcomb_app.datasets.examples import Reading
from featcomb_app.datasets.reading import read_dataset
from featcomb_app.tasks.registry import TASKS

DISEASES = ["miner", "rust", "phoma", "cercospora"]
LISTS = {"coffee": "dataset.csv", "cells": "counts.csv"}


def _halves(name: str, task: str, columns: list[str]) -> tuple:
    """Our evaluation, and for each half its rows and the peer's embeddings."""
    folder, network = datasets.root() / name, ResNet18()
    table = pd.read_csv(folder / LISTS[name])
    halves = table[::2], table[1::2]
    model = featcomb_app.train(halves[0], task=task, target=columns, images=folder)
    reading = Reading(
        task=TASKS["number"], target=(table.columns[0] if name == "coffee" else columns[0],), images=folder
    )
    paths = [
        [
            read_dataset([half[at : at + 1]], reading, purpose="all").examples[0].source
            for at in range(len(half))
        ]
        for half in halves
    ]
    known, unknown = map(network.embed, paths)
    centre, scale = known.mean(axis=0), known.std(axis=0).mean() * known.shape[1] ** 0.5 / 10
    result = featcomb_app.evaluate(model, halves[1], images=folder)
    return model.summary, result, halves, (known - centre) / scale, (unknown - centre) / scale


def tags() -> None:
    summary, result, (train, test), known, unknown = _halves("coffee", "tags", DISEASES)
    heads = {tag: logistic_regression(known, train[tag], tuned=True) for tag in DISEASES}
    peer = np.mean(
        [average_precision_score(test[tag], head.decision_function(unknown)) for tag, head in heads.items()]
    )
    each = ", ".join(f"{tag} {one.average_precision:.1%}" for tag, one in result.per_tag.items())
    show(
        "coffee, mean average precision",
        f"{result.mean_average_precision:.1%} ({each}), estimated "
        f"{summary.tags.mean_average_precision:.1%}; macro F1 {result.macro_f1:.1%}; ResNet-18 {peer:.1%}",
    )


def numbers() -> None:
    for name, column in (("coffee", "severity"), ("cells", "count")):
        summary, result, (train, test), known, unknown = _halves(name, "number", [column])
        peer = np.abs(
            RidgeCV(np.logspace(-1, 4, 11)).fit(known, train[column]).predict(unknown) - test[column]
        ).mean()
        show(
            f"{name}, {column}",
            f"mean absolute error {result.mean_absolute_error:.3f}, estimated "
            f"{summary.number.mean_absolute_error:.3f}; coverage {result.coverage:.1%}; ResNet-18 {peer:.3f}",
        )


def twenty_tags() -> None:
    """The same images as 20 classes, and with those classes as tags."""
    images = datasets.images_in(datasets.root() / "caltech101")
    chosen = images[np.isin(images.labels, np.unique(images.labels)[:20])].sample(400)
    table = pd.DataFrame({"path": chosen.paths, "label": chosen.labels})
    as_classes, as_tags = side_by_side(
        1,
        *(
            lambda task=task: seconds(lambda: featcomb_app.train(table, task=task, cache=False))
            for task in ("classes", "tags")
        ),
    )
    show(
        "Training 20 tags",
        f"{as_tags:.1f} s against {as_classes:.1f} s for 20 classes: {as_tags / as_classes:.2f} times",
    )


if __name__ == "__main__":
    run_parts(__doc__, {"tags": tags, "numbers": numbers, "twenty-tags": twenty_tags})

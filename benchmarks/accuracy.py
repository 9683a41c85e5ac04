"""Accuracy, calibration and the honesty of the estimate, by the protocols of the benchmark sets."""

import argparse
import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from benchmarks import datasets
from benchmarks.datasets import PROTOCOLS, Images
from benchmarks.measuring import SCRATCH, show
from extractors.networks.pretrained import Network
from featcomb_app import ImageClassifier
from featcomb_app.features import networks
from featcomb_app.images.decode import decode
from featcomb_app.images.survey import fit_view
from featcomb_app.learning.targets.metrics import calibration_error, mean_class_accuracy
from featcomb_app.parallel.workers import Workers

DINO = "hf:facebook/dinov2-small"
Figures = dict[str, float]


def remembered(kind: str, keys: list[bytes], compute: Callable[[list[int]], NDArray]) -> NDArray:
    """A frozen network's embeddings are the same in every split, so each is computed once."""
    (SCRATCH / kind).mkdir(parents=True, exist_ok=True)
    files = [SCRATCH / kind / f"{hashlib.sha256(key).hexdigest()}.npy" for key in keys]
    found = {at: np.load(file) for at, file in enumerate(files) if file.exists()}
    if missing := [at for at in range(len(keys)) if at not in found]:
        for at, row in zip(missing, compute(missing), strict=True):
            found[at] = row
            np.save(files[at], row)
    return np.array([found[at] for at in range(len(keys))])


def _remembering_embed(network: Network, images: Sequence[NDArray], embed: Any = Network.embed) -> NDArray:
    keys = [repr(image.shape).encode() + image.tobytes() for image in images]
    return remembered("dinov2", keys, lambda missing: embed(network, [images[at] for at in missing]))


def accuracy_of(labels: NDArray, predicted: Sequence[str]) -> float:
    classes = np.unique(labels)
    return 100 * mean_class_accuracy(np.searchsorted(classes, labels), np.searchsorted(classes, predicted))


def ours(**options: Any) -> Callable[[Images, Images], Figures]:
    def run(train: Images, test: Images) -> Figures:
        model = ImageClassifier(cache=False, **options).fit(train.paths, train.labels).model_
        predictions = model.classify(test.paths)
        predicted = np.array([prediction.label for prediction in predictions])
        accuracy = accuracy_of(test.labels, predicted)
        confidences = np.array([prediction.confidence for prediction in predictions])
        return {
            "accuracy": accuracy,
            "estimate less accuracy": 100 * model.summary.estimated_accuracy - accuracy,
            "calibration error x 100": 100 * calibration_error(confidences, predicted == test.labels),
            "unfamiliar": 100 * np.mean([prediction.status == "unfamiliar" for prediction in predictions]),
        }

    return run


def probe(known: NDArray, labels: NDArray) -> Callable[[NDArray], NDArray]:
    """Logistic regression on a frozen network's embeddings."""
    from benchmarks.resnet import logistic_regression

    centre, scale = known.mean(axis=0), known.std(axis=0).mean() * known.shape[1] ** 0.5 / 10
    head = logistic_regression((known - centre) / scale, labels, tuned=True)
    return lambda unknown: head.predict((unknown - centre) / scale)


def peer(embed: Callable[[Images, Images], NDArray]) -> Callable[[Images, Images], Figures]:
    def run(train: Images, test: Images) -> Figures:
        return {
            "accuracy": accuracy_of(test.labels, probe(embed(train, train), train.labels)(embed(test, train)))
        }

    return run


def resnet_embeddings(images: Images, train: Images) -> NDArray:
    from benchmarks.resnet import ResNet18

    keys = [path.read_bytes() for path in images.paths]
    return remembered(
        "resnet18", keys, lambda missing: ResNet18().embed([images.paths[at] for at in missing])
    )


def dino_embeddings(images: Images, train: Images) -> NDArray:
    """The peer gets the very embeddings that featcomb gets."""
    view, network = fit_view(train.paths, size=None, crop=None), _dino()

    def embed(paths: list[Path]) -> list[NDArray]:
        return list(network.embed([decode(path, view) for path in paths]))

    with Workers() as workers:
        return np.array(list(workers.stream(embed, images.paths, "Embedding")))


@cache
def _dino() -> Network:
    return networks.open_network(networks.fetch(DINO)[1])


SYSTEMS = {
    "default": ours(),
    "paper": ours(preset="paper"),
    "fast": ours(preset="fast"),
    "resnet18": peer(resnet_embeddings),
    "dinov2": peer(dino_embeddings),
    "default+dinov2": ours(features=f"+{DINO}"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--sets", nargs="+", choices=PROTOCOLS, default=list(PROTOCOLS))
    parser.add_argument("--splits", type=int, default=5, help="at most this many of each protocol's splits")
    arguments = parser.parse_args()
    for system in arguments.systems:
        for protocol in arguments.sets:
            figures = defaultdict(list)
            for train, test in list(datasets.splits(protocol))[: arguments.splits]:
                with mock.patch.object(Network, "embed", _remembering_embed):
                    for name, value in SYSTEMS[system](train, test).items():
                        figures[name].append(value)
            means = "; ".join(f"{name} {np.mean(values):.2f}" for name, values in figures.items())
            show(f"{system} on {protocol}", f"{means}; splits {np.round(figures['accuracy'], 1).tolist()}")


if __name__ == "__main__":
    main()

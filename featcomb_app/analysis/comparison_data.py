"""What a comparison runs on: images with their features, or precomputed distances."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractors.encoding.source import projected_descriptors
from extractors.frame import Frame
from extractors.names import BAGS_OF_WORDS, choose, feature, recode
from featcomb_app.analysis.comparison import Distances
from featcomb_app.analysis.matrices import SUFFIXES, read_matrices
from featcomb_app.analysis.splits import Split, given_split
from featcomb_app.datasets.examples import Dataset, Reading
from featcomb_app.datasets.reading import read_dataset, read_splits
from featcomb_app.duplicates.groups import first_alike
from featcomb_app.errors import FeatcombError
from featcomb_app.features.provider import FeatureProvider
from featcomb_app.features.samples import Sample
from featcomb_app.features.scanning import Scan
from featcomb_app.features.store import FeatureStore
from featcomb_app.learning.kernels.kernel import KERNELS
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.parallel.workers import Workers
from featcomb_app.tasks.registry import CLASSES
from featcomb_app.training.options import Options
from featcomb_app.training.preparing import prepare

#: A comparison holds every kernel whole.
MOST_IMAGES = 20_000
TIMED_IMAGES = 24


@dataclass(frozen=True)
class ComparisonData:
    target: ClassTarget
    classes: list[str]
    #: The splits that came with the data, if any.
    splits: list[Split]
    distances_for: Callable[[Split], Distances]


def is_precomputed(data: Sequence[Any]) -> bool:
    return all(isinstance(path, Path) and path.suffix.lower() in SUFFIXES for path in data)


def from_matrices(paths: Sequence[Path], codings: Sequence[str]) -> ComparisonData:
    if codings:
        raise FeatcombError("Codings are compared on images, not on precomputed distances.")
    found = read_matrices(paths)
    CLASSES.make_target(found.classes, np.arange(len(found.classes)))

    def distances_for(split: Split) -> Distances:
        columns = split.train[-1]
        return Distances(
            {name: matrix[:, columns] / 2 + matrix[columns].T / 2 for name, matrix in found.distances.items()}
        )

    target = ClassTarget(found.labels, np.arange(len(found.labels)), len(found.classes))
    return ComparisonData(target, found.classes, found.splits, distances_for)


def from_images(
    data: Sequence[Any],
    split_file: Path | None,
    options: Options,
    workers: Workers,
    *,
    combine: bool,
    codings: Sequence[str],
    reading: Reading,
) -> ComparisonData:
    if split_file is None:
        dataset, columns = read_dataset(data, reading, purpose="all"), dict[str, list[str]]()
    else:
        listed, columns = read_splits(split_file, root=data[0], encoding=reading.encoding)
        dataset = Dataset(listed)
    if (count := len(dataset.examples)) > MOST_IMAGES:
        raise FeatcombError(f"There are {count} images, and a comparison takes up to {MOST_IMAGES}.")
    prepared = prepare(dataset, replace(options, task=CLASSES.name, preset="paper"), workers)
    shared = prepared.blank_provider.names if combine else []
    bags = [name for name in choose(["sift"], options.features) if name in BAGS_OF_WORDS]
    coded = {coding: recode(bags, coding, options.pooling, options.words) for coding in codings}
    names = list(dict.fromkeys([*shared, *(name for group in coded.values() for name in group)]))

    # Splits refer to the images in the data's own order.
    images, place_of = prepared.images, {id(example): at for at, example in enumerate(dataset.examples)}
    places = np.array([place_of[id(example)] for example in images.examples])
    order = np.argsort(places)
    scans, target = [images.scans[row] for row in order], images.target.subset(order)
    sides = [np.array(values)[places[order]] for values in columns.values()]
    splits = [
        given_split(np.flatnonzero(np.isin(side, ("train", "val"))), np.flatnonzero(side == "test"))
        for side in sides
    ]

    def distances_for(split: Split) -> Distances:
        # The smallest training set is part of every other, so one vocabulary serves all sizes fairly.
        training = [scans[row] for row in split.train[0]]
        provider = replace(prepared.blank_provider, names=names).with_vocabularies(training, options.seed)
        matrices = _matrices(provider, scans, split)
        by_coding = {}
        for coding, group in coded.items():
            seconds = len(scans) * _coding_seconds(replace(provider, names=group), training)
            by_coding[coding] = {name: matrices[name] for name in group}, seconds
        kernels = {name: KERNELS[feature(name).metric]() for name in matrices}
        return Distances({name: matrices[name] for name in shared if name in matrices}, by_coding, kernels)

    target = ClassTarget(target.labels, first_alike(target.groups.tolist()), len(images.names))
    return ComparisonData(target, images.names, splits, distances_for)


def _matrices(provider: FeatureProvider, scans: list[Scan], split: Split) -> dict[str, NDArray]:
    train = split.train[-1]
    rest = np.setdiff1d(np.arange(len(scans)), train)
    with FeatureStore(len(scans)) as store:
        store.extend(provider.features([Sample(scan) for scan in scans]))

        def build(name: str) -> NDArray:
            entry, packed = feature(name), store[name]
            kernel = KERNELS[entry.metric]()
            matrix, training = np.empty((len(scans), len(train)), np.float32), entry.unpack(packed[train])
            matrix[train] = kernel.pairwise_distances(training)
            matrix[rest] = kernel.cross_distances(entry.unpack(packed[rest]), training)
            return matrix

        built = provider.workers.progress(
            provider.workers.map(build, provider.names), "Building kernels", len(provider.names)
        )
        return dict(zip(provider.names, built, strict=True))


def _coding_seconds(provider: FeatureProvider, scans: list[Scan]) -> float:
    """The processor time to code and pool one image's descriptors, from a sample."""
    seconds = []
    for image in scans[:TIMED_IMAGES]:
        frame = Frame(image.pixels(provider.config.view), provider.config.vocabularies)
        for name in provider.names:
            frame.shared(projected_descriptors, feature(name).source)
        start = time.thread_time()
        for name in provider.names:
            feature(name).compute(frame)
        seconds.append(time.thread_time() - start)
    return float(np.mean(seconds[1:]))  # The first includes loading the compiled loops.

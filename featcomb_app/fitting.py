"""Fitting the classifier on the selected features: exactly, or on landmarks for a large set."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from extractors.feature import signed_bytes
from extractors.names import feature
from featcomb_app.extraction import Features, stacked
from featcomb_app.learning import methods
from featcomb_app.learning.blocks import Map, blocks
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.kernels import inverse_lengths, pairwise_distances
from featcomb_app.learning.landmarks import LandmarkLeastSquares
from featcomb_app.learning.least_squares import class_targets
from featcomb_app.learning.products import squared_lengths
from featcomb_app.model import Floats, Machine, Part
from featcomb_app.scoring import PartKernel, Scorer, cosine_gain, sketches, weighted_kernel
from featcomb_app.store import FeatureStore
from featcomb_app.study import Study

logger = logging.getLogger(__name__)

EXACT_LIMIT = 10_000
LANDMARKS = 6000
#: With landmarks, about this many images are held out to judge the fit, and added afterwards.
HELD_OUT = 3000
CHUNK = 2048

Rows = NDArray[np.intp]
Reader = Callable[[str], NDArray]


@dataclass(frozen=True)
class Fit:
    machine: Machine
    stored_rows: Rows
    #: The images that have held-out scores, and those scores.
    held_out_rows: Rows
    held_out: Floats
    #: Some of those images, by their positions in ``held_out_rows``, with their features.
    probes: Rows
    probe_features: Features


def fit(study: Study, seed: int) -> Fit:
    if len(study.images.task) <= EXACT_LIMIT:
        return _fit_exactly(study, seed)
    logger.info("With over %d images, the classifier is built on %d landmarks.", EXACT_LIMIT, LANDMARKS)
    return _fit_on_landmarks(study, seed)


@contextmanager
def features_and_kernel(study: Study, rows: Rows) -> Iterator[tuple[Reader, Floats]]:
    """The selected features of these images, in ascending order, and the average of their kernels."""
    if np.array_equal(rows, study.sample):
        yield study.sample_features.__getitem__, study.sample_kernel.copy()
        return
    corpus, names = study.corpus, [part.name for part in study.parts]
    is_known = np.isin(rows, study.sample)
    known, new = np.flatnonzero(is_known), np.flatnonzero(~is_known)
    in_sample = np.searchsorted(study.sample, rows[known])
    with FeatureStore(len(rows)) as store:
        store.fill(known, ({name: study.sample_features[name][at] for name in names} for at in in_sample))
        store.fill(new, corpus.features([study.images.scans[row] for row in rows[new]], names))
        total = np.zeros((len(rows), len(rows)), np.float32)
        # What selection already worked out is left out of the new kernels, and copied in afterwards.
        for part in corpus.workers.progress(study.parts, "Building the final kernel", len(names)):
            entry = feature(part.name)
            distances = pairwise_distances(
                entry.metric, entry.unpack(store[part.name]), corpus.workers.map, known=is_known
            )
            total += weighted_kernel(part, distances)
        total[np.ix_(known, known)] = study.sample_kernel[np.ix_(in_sample, in_sample)]
        yield store.__getitem__, total


def _fit_exactly(study: Study, seed: int) -> Fit:
    task, rows = study.images.task, np.arange(len(study.images.task))
    with features_and_kernel(study, rows) as (features, kernel):
        coefficients, bias, held_out = methods.fit(study.preset, kernel, task, seed)
        machine = build_machine(study.parts, features, coefficients, bias, study.corpus.workers.map)
    return Fit(machine, rows, rows, held_out.astype(np.float32), study.sample, study.sample_features)


def _fit_on_landmarks(study: Study, seed: int) -> Fit:
    task, corpus, parts = study.images.task, study.corpus, study.parts
    names, mapper = [part.name for part in parts], corpus.workers.map
    fold_count = max(2, len(task) // HELD_OUT)
    folds = stratified_folds(task.labels, task.groups, count=fold_count, seed=seed)
    sizes = np.bincount(folds)
    is_held_out = (folds == np.argmin(np.where(sizes > 0, sizes, len(task)))) & (np.count_nonzero(sizes) > 1)
    held_out_rows, others = np.flatnonzero(is_held_out), np.flatnonzero(~is_held_out)
    landmarks = others[task.part(others).sample(LANDMARKS)]

    with features_and_kernel(study, landmarks) as (features, kernel):
        stored = {name: features(name) for name in names}
    regression = LandmarkLeastSquares(kernel, task.class_count, mapper)
    for chunk in blocks(len(landmarks), CHUNK):
        regression.add(kernel[chunk], class_targets(task.labels[landmarks[chunk]], task.class_count))
    del kernel
    kernels = {part.name: PartKernel(part, stored[part.name]) for part in parts}
    probe_rows: list[Features] = []

    def kernel_rows(rows: list[Features]) -> Floats:
        return sum(kernels[name](packed) for name, packed in stacked(rows, names).items())  # type: ignore[return-value]

    def add(rows: Rows, description: str) -> Iterator[Floats]:
        stream = corpus.features([study.images.scans[row] for row in rows], names, description)
        for chunk in blocks(len(rows), CHUNK):
            batch = list(islice(stream, CHUNK))
            if rows is held_out_rows and not probe_rows:
                probe_rows.extend(batch[:512])
            values = np.vstack(list(mapper(kernel_rows, (batch[some] for some in blocks(len(batch), 512)))))
            regression.add(values, class_targets(task.labels[rows[chunk]], task.class_count))
            yield values

    for _ in add(np.setdiff1d(others, landmarks), "Fitting on landmarks"):
        pass
    coefficients, bias = regression.solve()
    scores = [values @ coefficients + bias for values in add(held_out_rows, "Checking the fit")]
    held_out = np.vstack([np.empty((0, task.class_count), np.float32), *scores])
    kernels.clear()
    machine = build_machine(parts, stored.__getitem__, *regression.solve(), mapper)
    return Fit(
        machine, landmarks, held_out_rows, held_out, np.arange(len(probe_rows)), stacked(probe_rows, names)
    )


def build_machine(
    parts: list[Part], features: Reader, coefficients: NDArray, bias: NDArray, mapper: Map
) -> Machine:
    coefficients = np.ascontiguousarray(coefficients, np.float32)
    linear = [part for part in parts if part.is_linear]
    folded = {part.name: _fold(part, features(part.name), coefficients, mapper) for part in linear}
    constant = sum(part.weight - cosine_gain(part) for part in linear)
    bias = (bias + constant * coefficients.sum(axis=0, dtype=np.float64)).astype(np.float32)
    stored = {part.name: features(part.name) for part in parts if not part.is_linear}
    return Machine(parts, coefficients, bias, stored, folded, sketches(parts, features, len(coefficients)))


def _fold(part: Part, rows: NDArray, coefficients: Floats, mapper: Map) -> tuple[NDArray[np.int8], Floats]:
    shares = (coefficients * (cosine_gain(part) * inverse_lengths(squared_lengths(rows)))[:, None]).T
    packed, steps = np.empty((len(shares), rows.shape[1]), np.int8), np.empty(len(shares), np.float32)
    for classes in blocks(len(shares), 256):

        def columns(run: slice, some: Floats = shares[classes]) -> Floats:
            return some @ rows[:, run].astype(np.float32)

        weights = np.hstack(list(mapper(columns, blocks(rows.shape[1], 1024))))
        for label, row in enumerate(weights, classes.start):
            packed[label], steps[label] = signed_bytes(row)
    return packed, steps


def held_out_similarities(
    study: Study, machine: Machine, stored_rows: Rows, rows: Rows, features: Features
) -> Iterator[Floats]:
    """In batches, as prediction would find them, but blind to the stored images of an image's own group."""
    scorer, groups = Scorer(machine), study.images.task.groups

    def similarities(batch: slice) -> Floats:
        found = scorer({name: packed[batch] for name, packed in features.items()}).similarities
        return np.where(
            groups[rows[batch], None] == groups[stored_rows], found.min(axis=1, keepdims=True), found
        )

    return study.corpus.workers.map(similarities, blocks(len(rows), 128))

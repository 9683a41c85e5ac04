"""Fitting the classifier on the selected features: exactly, or on landmarks for a large set."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.names import feature
from featcomb_app.features.recipe import Features, Reader, stacked
from featcomb_app.features.store import FeatureStore
from featcomb_app.learning import pipeline as methods
from featcomb_app.learning.blocks import blocks
from featcomb_app.learning.familiarity import resemblances
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.solvers.landmarks import EXACT_LIMIT, LANDMARKS, LandmarkLeastSquares
from featcomb_app.learning.solvers.least_squares import class_targets
from featcomb_app.learning.targets.classes import Task
from featcomb_app.model.contents import Machine
from featcomb_app.model.scoring import PartKernel, Scorer, sketches, weighted_kernel
from featcomb_app.training.machine import build_machine
from featcomb_app.training.selecting import Study

logger = logging.getLogger(__name__)

#: With landmarks, about this many images are held out to judge the fit, and added afterwards.
HELD_OUT = 3000
CHUNK = 2048


@dataclass(frozen=True)
class Fit:
    machine: Machine
    stored_rows: Indices
    sketches: NDArray[np.int8]
    #: The images that were held out: their scores, their resemblance to each class, and the lookout's scores.
    held_out_rows: Indices
    held_out: Floats
    resemblances: Floats
    decoy_scores: Floats


def fit(study: Study, lookout: Scorer, seed: int) -> Fit:
    if len(study.images.task) <= EXACT_LIMIT:
        return _fit_exactly(study, lookout, seed)
    logger.info("With over %d images, the classifier is built on %d landmarks.", EXACT_LIMIT, LANDMARKS)
    return _fit_on_landmarks(study, lookout, seed)


@contextmanager
def features_and_kernel(study: Study, rows: Indices) -> Iterator[tuple[Indices, Reader, Floats]]:
    """These images in a new order, their selected features, and the average of their kernels."""
    if np.array_equal(rows, study.sample):
        yield rows, study.sample_features.__getitem__, study.sample_kernel.copy()
        return
    provider, names = study.provider, [part.name for part in study.parts]
    # The images that selection has worked on go last, and their corner of the kernel is copied.
    new, known = np.setdiff1d(rows, study.sample), np.flatnonzero(np.isin(study.sample, rows))
    rows = np.concatenate([new, study.sample[known]])
    scans = [study.images.scans[row] for row in rows]
    with FeatureStore(len(rows)) as store:
        store.extend(provider.features(scans[: len(new)], names))
        store.extend({name: study.sample_features[name][at] for name in names} for at in known)
        total = np.zeros((len(rows), len(rows)), np.float32)
        for part in provider.workers.progress(study.parts, "Building the final kernel", len(names)):
            vectors = feature(part.name).unpack(store[part.name])
            total += weighted_kernel(
                part, provider.distances(part.name, scans, vectors, provider.workers.map, first=len(new))
            )
            del vectors
        total[len(new) :, len(new) :] = study.sample_kernel[np.ix_(known, known)]
        yield rows, store.__getitem__, total


def _fit_exactly(study: Study, lookout: Scorer, seed: int) -> Fit:
    with features_and_kernel(study, np.arange(len(study.images.task))) as (rows, features, kernel):
        task = study.images.task.part(rows)
        likeness = resemblances(kernel, task, task.groups)
        coefficients, bias, held_out = methods.fit(study.preset, kernel, task, seed, study.selection.ridge)
        machine = build_machine(study.parts, features, coefficients, bias, study.provider.workers.map)
        sketched, decoy_scores = (
            sketches(study.parts, features, len(rows)),
            lookout(features, len(rows)).total,
        )
    return Fit(machine, rows, sketched, rows, held_out.astype(np.float32), likeness, decoy_scores[:, 0])


def _fit_on_landmarks(study: Study, lookout: Scorer, seed: int) -> Fit:
    task, provider, mapper = study.images.task, study.provider, study.provider.workers.map
    names = [part.name for part in study.parts]
    held_out_rows = _set_aside(task, seed)
    others = np.setdiff1d(np.arange(len(task)), held_out_rows)

    with features_and_kernel(study, others[task.part(others).sample(LANDMARKS, fewest=1)]) as (
        landmarks,
        features,
        kernel,
    ):
        stored = {name: features(name) for name in names}
    regression = LandmarkLeastSquares(kernel, task.class_count, study.selection.ridge, mapper)
    for chunk in blocks(len(landmarks), CHUNK):
        regression.add(kernel[chunk], class_targets(task.labels[landmarks[chunk]], task.class_count))
    del kernel
    kernels = {part.name: PartKernel(part, stored[part.name]) for part in study.parts}

    def kernel_rows(batch: list[Features]) -> Floats:
        total = np.zeros((len(batch), len(landmarks)), np.float32)
        for name, packed in stacked(batch, names).items():
            total += kernels[name](packed)
        return total

    def add(rows: Indices, description: str) -> Iterator[tuple[Indices, list[Features], Floats]]:
        stream = provider.features([study.images.scans[row] for row in rows], names, description)
        for chunk in blocks(len(rows), CHUNK):
            batch = list(islice(stream, CHUNK))
            values = np.vstack(list(mapper(kernel_rows, (batch[some] for some in blocks(len(batch), 512)))))
            regression.add(values, class_targets(task.labels[rows[chunk]], task.class_count))
            yield rows[chunk], batch, values

    for _ in add(np.setdiff1d(others, landmarks), "Fitting on landmarks"):
        pass
    coefficients, bias = regression.solve()
    scores, likeness = ([np.empty((0, task.class_count), np.float32)] for _ in range(2))
    decoy_scores = [np.empty(0, np.float32)]
    for rows, batch, values in add(held_out_rows, "Checking the fit"):
        scores.append(values @ coefficients + bias)
        likeness.append(resemblances(values, task.part(landmarks), task.groups[rows]))
        decoy_scores.append(lookout(stacked(batch, names).__getitem__, len(batch)).total[:, 0])
    kernels.clear()
    machine = build_machine(study.parts, stored.__getitem__, *regression.solve(), mapper)
    sketched = sketches(study.parts, stored.__getitem__, len(landmarks))
    return Fit(
        machine,
        landmarks,
        sketched,
        held_out_rows,
        np.vstack(scores),
        np.vstack(likeness),
        np.hstack(decoy_scores),
    )


def _set_aside(task: Task, seed: int) -> Indices:
    """The smallest of some folds, which takes groups whole; nothing if all the images are one group."""
    folds = stratified_folds(task.labels, task.groups, count=max(2, len(task) // HELD_OUT), seed=seed)
    numbers, sizes = np.unique(folds, return_counts=True)
    return np.flatnonzero((folds == numbers[sizes.argmin()]) & (len(numbers) > 1))

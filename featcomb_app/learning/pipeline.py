"""Select, fit, calibrate. The trainer, ``IACClassifier`` and ``compare`` all learn by this."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.blocks import Map, blocks
from featcomb_app.learning.candidates import Candidates
from featcomb_app.learning.familiarity import resemblances
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.methods import Method
from featcomb_app.learning.selection.iac import Selection
from featcomb_app.learning.solvers import landmarks
from featcomb_app.learning.targets.target import Calibration, Target

logger = logging.getLogger(__name__)

#: With landmarks, about this many images are held out to judge the fit, and added afterwards.
HELD_OUT = 3000


@dataclass(frozen=True)
class Fit:
    #: Scores are ``kernel against the stored rows @ coefficients + bias``.
    stored: Indices
    coefficients: NDArray
    bias: NDArray
    #: The rows that were held out, with their scores and their resemblance to each stratum.
    rows: Indices
    held_out: Floats
    resemblances: Floats


@dataclass(frozen=True)
class Learned:
    selection: Selection
    #: Its held-out scores are free of what an image gained by taking part in the selection.
    fit: Fit
    calibration: Calibration


def learn(
    candidates: Candidates,
    target: Target,
    method: Method,
    *,
    seed: int,
    mapper: Map = map,
    estimate: bool = False,
) -> Learned:
    """``estimate`` pays for held-out scores that selection has not flattered."""
    sampled, outputs = target.part(candidates.sample).compact()
    selection = method.select(candidates, sampled, seed, mapper, estimate)

    if len(target.originals) <= landmarks.EXACT_LIMIT:
        fit = _fit_exactly(candidates, target, method, selection, seed)
    else:
        fit = _fit_on_landmarks(candidates, target, selection, seed, mapper)
    _, among_held_out, among_sample = np.intersect1d(fit.rows, candidates.sample, return_indices=True)
    fit.held_out[np.ix_(among_held_out, outputs)] -= selection.selection_bias[among_sample]

    originals = np.isin(fit.rows, target.originals)
    calibration = target.calibrate(fit.rows[originals], fit.held_out[originals], fit.resemblances[originals])
    return Learned(selection, fit, calibration)


def _fit_exactly(
    candidates: Candidates, target: Target, method: Method, selection: Selection, seed: int
) -> Fit:
    rows, kernel = candidates.average(selection.weights, np.arange(len(target)))
    ordered = target.part(rows)
    likeness = resemblances(kernel, ordered, ordered.groups)
    if (
        not np.array_equal(rows, candidates.sample)
        or ordered.compact()[0].stratum_count < target.stratum_count
    ):
        selection = replace(selection, held_out=None)
    coefficients, bias, held_out = method.fit(kernel, ordered, selection, seed)
    return Fit(rows, coefficients, bias, rows, held_out.astype(np.float32), likeness)


def _fit_on_landmarks(
    candidates: Candidates, target: Target, selection: Selection, seed: int, mapper: Map
) -> Fit:
    logger.info(
        "With over %d images, the model is built on %d landmarks.", landmarks.EXACT_LIMIT, landmarks.LANDMARKS
    )
    held_out_rows, weights, encoded = _set_aside(target, seed), selection.weights, target.encoded
    others = np.setdiff1d(np.arange(len(target)), held_out_rows)
    stored, kernel = candidates.average(
        weights, others[target.part(others).sample(landmarks.LANDMARKS, fewest=1)]
    )
    regression = landmarks.LandmarkLeastSquares(kernel, encoded.shape[1], selection.ridge, mapper)
    for chunk in blocks(len(stored), 2048):
        regression.add(kernel[chunk], encoded[stored[chunk]])
    del kernel
    for rows, values in candidates.across(weights, np.setdiff1d(others, stored), stored):
        regression.add(values, encoded[rows])

    coefficients, bias = regression.solve()
    scores, likeness = [encoded[:0]], [np.empty((0, target.stratum_count), np.float32)]
    for rows, values in candidates.across(weights, held_out_rows, stored):
        scores.append(values @ coefficients + bias)
        likeness.append(resemblances(values, target.part(stored), target.groups[rows]))
        regression.add(values, encoded[rows])
    return Fit(stored, *regression.solve(), held_out_rows, np.vstack(scores), np.vstack(likeness))


def _set_aside(target: Target, seed: int) -> Indices:
    """The smallest of some folds, which takes groups whole; nothing if all the images are one group."""
    folds = stratified_folds(target.strata, target.groups, count=max(2, len(target) // HELD_OUT), seed=seed)
    numbers, sizes = np.unique(folds, return_counts=True)
    return np.flatnonzero((folds == numbers[sizes.argmin()]) & (len(numbers) > 1))

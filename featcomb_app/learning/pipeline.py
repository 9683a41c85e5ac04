"""Select, fit, calibrate. ``train``, ``audit``, ``compare``, ``teach`` and the estimators learn by this."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.blocks import blocks
from featcomb_app.learning.candidates import Candidates
from featcomb_app.learning.familiarity import Familiarity, stratum_similarities
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.methods import Method
from featcomb_app.learning.selection.iac import Selection
from featcomb_app.learning.solvers import landmarks
from featcomb_app.learning.targets.target import Calibration, Refit, Target

logger = logging.getLogger(__name__)

#: With landmarks, about this many images are held out to measure the fit, and added afterwards.
HELD_OUT = 3000


@dataclass(frozen=True)
class Fit:
    #: Scores are ``kernel against the stored rows @ coefficients + bias``.
    stored: Indices
    coefficients: NDArray
    bias: NDArray
    #: The rows that were held out, with their scores and their mean similarity to each stratum.
    rows: Indices
    held_out: Floats
    similarities: Floats
    refit: Refit | None = None


@dataclass(frozen=True)
class Learned:
    target: Target
    selection: Selection
    fit: Fit
    calibration: Calibration

    @property
    def outputs(self) -> NDArray:
        """The calibrated scores of the held-out rows."""
        return self.calibration(self.fit.held_out, self.fit.similarities)

    def fit_familiarity(
        self, outlier_scores: Floats | float = 0, usable: NDArray[np.bool_] | bool = True
    ) -> tuple[Familiarity, NDArray[np.float64]]:
        """The measure, fitted to the ``usable`` held-out rows, and its value for every held-out row."""
        fit, target = self.fit, self.target.subset(self.fit.rows)
        signals = fit.held_out, fit.similarities, np.zeros(len(target), np.float32) + outlier_scores
        counted = usable & self.target.scorable[fit.rows]
        scores, similarities, outliers = (signal[counted] for signal in signals)
        copy_share = 1 - len(self.target.originals) / len(self.target)
        familiarity = Familiarity.fit(
            self.calibration, scores, similarities, outliers, target.strata[counted], copy_share
        )
        return familiarity, familiarity(self.calibration, *signals)


def learn(candidates: Candidates, target: Target, method: Method) -> Learned:
    selection = select(candidates, target, method)
    if len(target.originals) <= landmarks.EXACT_LIMIT:
        rows, kernel = candidates.average(selection.weights, np.arange(len(target)))
        has_every_output = target.compact()[0].stratum_count == target.stratum_count
        is_as_selected = np.array_equal(rows, candidates.sample) and has_every_output
        chosen = selection if is_as_selected else replace(selection, held_out=None)
        fit = _fit_exactly(kernel, rows, target, chosen, method)
    else:
        fit = _fit_on_landmarks(candidates, target, selection, method)
    outputs = target.subset(candidates.sample).compact()[1]
    _, among_held_out, among_sample = np.intersect1d(fit.rows, candidates.sample, return_indices=True)
    fit.held_out[np.ix_(among_held_out, outputs)] -= selection.selection_bias[among_sample]
    return _calibrate(target, selection, replace(fit, refit=None))  # That frees the factorised kernel.


def select(candidates: Candidates, target: Target, method: Method) -> Selection:
    return method.select(candidates, target.subset(candidates.sample).compact()[0])


def learn_again(
    kernel: Floats, target: Target, selection: Selection, selection_bias: Floats | float = 0
) -> Learned:
    """Fit and calibrate under an earlier selection, given its average kernel, which is overwritten."""
    fit = _fit_exactly(kernel, np.arange(len(target)), target, selection, Method())
    return _calibrate(target, selection, replace(fit, held_out=fit.held_out - np.float32(selection_bias)))


def _fit_exactly(kernel: Floats, rows: Indices, target: Target, selection: Selection, method: Method) -> Fit:
    ordered = target.subset(rows)
    similarities = stratum_similarities(kernel, ordered, ordered.groups)
    coefficients, bias, held_out, refit = method.fit(kernel, ordered, selection)
    return Fit(rows, coefficients, bias, rows, held_out.astype(np.float32), similarities, refit)


def _calibrate(target: Target, selection: Selection, fit: Fit) -> Learned:
    """On the images themselves, and not on their augmented copies."""
    originals = np.isin(fit.rows, target.originals)
    calibration = target.calibrate(fit.rows[originals], fit.held_out[originals], fit.similarities[originals])
    return Learned(target, selection, fit, calibration)


def _fit_on_landmarks(candidates: Candidates, target: Target, selection: Selection, method: Method) -> Fit:
    logger.info("With so many images, the model is built on %d landmarks.", landmarks.LANDMARKS)
    held_out_rows, weights, encoded = _set_aside(target, method.seed), selection.weights, target.encoded
    others = np.setdiff1d(np.arange(len(target)), held_out_rows)
    chosen = others[target.subset(others).sample(landmarks.LANDMARKS, fewest=1)]
    stored, kernel = candidates.average(weights, chosen)
    regression = landmarks.LandmarkLeastSquares(kernel, encoded.shape[1], selection.ridge, method.mapper)
    for chunk in blocks(len(stored), 2048):
        regression.add(kernel[chunk], encoded[stored[chunk]])
    del kernel
    for rows, values in candidates.across(weights, np.setdiff1d(others, stored), stored):
        regression.add(values, encoded[rows])
    coefficients, bias = regression.solve()
    scores, similarities = [encoded[:0]], [np.empty((0, target.stratum_count), np.float32)]
    for rows, values in candidates.across(weights, held_out_rows, stored):
        scores.append(values @ coefficients + bias)
        similarities.append(stratum_similarities(values, target.subset(stored), target.groups[rows]))
        regression.add(values, encoded[rows])
    return Fit(stored, *regression.solve(), held_out_rows, np.vstack(scores), np.vstack(similarities))


def _set_aside(target: Target, seed: int) -> Indices:
    """The smallest of some folds, which takes groups whole; nothing if all the images are one group."""
    folds = stratified_folds(target.strata, target.groups, count=max(2, len(target) // HELD_OUT), seed=seed)
    numbers, sizes = np.unique(folds, return_counts=True)
    return np.flatnonzero((folds == numbers[sizes.argmin()]) & (len(numbers) > 1))

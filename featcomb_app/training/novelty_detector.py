"""A small second machine that tells training images from decoys, and the familiarity that it is a clue to.

A classifier has seen only its own classes, and may be sure of a plain texture. This one has seen what they
are not.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from extractors.names import feature
from featcomb_app.features.disturbances import Disturbance
from featcomb_app.features.recipe import stacked
from featcomb_app.learning.familiarity import Familiarity
from featcomb_app.learning.pipeline import Learned
from featcomb_app.learning.solvers.least_squares import LeastSquares
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.learning.targets.target import Target
from featcomb_app.model.contents import Machine, Part
from featcomb_app.model.scoring import Scorer
from featcomb_app.training.candidates import ImageCandidates
from featcomb_app.training.machine import build_machine

DECOYS = 64


def learn_familiarity(
    candidates: ImageCandidates, target: Target, learned: Learned, seed: int
) -> tuple[Machine, Familiarity, NDArray[np.float64]]:
    """The detector, the measure, and its value for each held-out row."""
    fit, sample = learned.fit, candidates.sample
    parts = _cheap_parts(candidates.parts(learned.selection.weights))
    machine, held_out = _train_detector(candidates, target, parts, seed)

    # A row is fairly scored if the detector held it out, or never saw its group.
    unseen = np.flatnonzero(~np.isin(fit.rows, sample))
    decoy_scores, fair = (
        np.zeros(len(fit.rows), np.float32),
        ~np.isin(target.groups[fit.rows], target.groups[sample]),
    )
    if len(unseen):
        features = candidates.features(candidates.parts(learned.selection.weights), fit.rows[unseen])
        decoy_scores[unseen] = Scorer(machine)(features, len(unseen)).total[:, 0]
    _, among_held_out, among_sample = np.intersect1d(fit.rows, sample, return_indices=True)
    decoy_scores[among_held_out], fair[among_held_out] = held_out[among_sample], True
    fair &= target.judged[fit.rows]
    clues = fit.held_out, fit.resemblances, decoy_scores
    seen = fit.held_out[fair], fit.resemblances[fair], decoy_scores[fair]
    familiarity = Familiarity.fit(
        learned.calibration, *seen, target.strata[fit.rows[fair]], 1 - len(target.originals) / len(target)
    )
    return machine, familiarity, familiarity(learned.calibration, *clues)


def _train_detector(
    candidates: ImageCandidates, target: Target, parts: list[Part], seed: int
) -> tuple[Machine, NDArray]:
    """Its one score is 1 higher for a decoy. The second result is the sample's held-out scores."""
    provider, sample, names = candidates.provider, candidates.sample, [part.name for part in parts]
    parents = sample[target.part(sample).sample(DECOYS, fewest=1)]
    decoys = [
        replace(one, disturbance=Disturbance(("decoy",), seed + int.from_bytes(one.scan.digest[:4])))
        for one in (candidates.samples[row] for row in parents)
    ]
    spoilt = stacked(list(provider.features(decoys, names, "Learning what is unfamiliar")), names)
    real = candidates.features(parts, sample)

    def features(name: str) -> NDArray:
        return np.concatenate([real(name), spoilt[name]])

    def decoy_rows(part: Part) -> NDArray:
        rows = feature(part.name).unpack(features(part.name))
        return part.weighted_kernel(part.kernel.cross_distances(rows[len(sample) :], rows))

    across = np.sum(list(provider.workers.map(decoy_rows, parts)), axis=0)
    known = sum(part.weight * candidates.kernels[provider.names.index(part.name)] for part in parts)
    kernel = np.vstack([np.hstack([known, across[:, : len(sample)].T]), across])
    is_decoy = (np.arange(len(kernel)) >= len(sample)).astype(np.intp)
    fit = LeastSquares(kernel, ClassTarget(is_decoy, target.groups[np.concatenate([sample, parents])], 2))
    machine = build_machine(parts, features, fit.coefficients[:, 1:], fit.bias[1:], provider.workers.map)
    return machine, fit.held_out[: len(sample), 1]


def _cheap_parts(parts: list[Part]) -> list[Part]:
    """Those that fold, which cost next to nothing to apply; failing those, the heaviest one."""
    cheap = [part for part in parts if part.kernel.folds] or parts[:1]
    return [replace(part, weight=part.weight / sum(one.weight for one in cheap)) for part in cheap]

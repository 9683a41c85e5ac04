"""Out-of-distribution detection by a small second kernel model, trained against synthetic outliers.

A classifier has seen only its own classes, and may be sure of a plain texture. This has seen other things.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from extractors.names import feature
from featcomb_app.features.augmentation import OUTLIER, Augmentation
from featcomb_app.features.config import stacked
from featcomb_app.learning.familiarity import Familiarity
from featcomb_app.learning.pipeline import Learned
from featcomb_app.learning.solvers.least_squares import LeastSquares
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.learning.targets.target import Target
from featcomb_app.model.kernel_model import BaseKernel, KernelModel, build_kernel_model
from featcomb_app.model.scoring import Scorer
from featcomb_app.training.candidates import ImageCandidates

OUTLIERS = 64


def learn_familiarity(
    candidates: ImageCandidates, learned: Learned, seed: int
) -> tuple[KernelModel, Familiarity, NDArray[np.float64]]:
    """The detector, the measure, and its value for each held-out row."""
    rows, target, sample = learned.fit.rows, learned.target, candidates.sample
    selected = candidates.base_kernels(learned.selection.weights)
    detector, held_out = _train_detector(candidates, target, _cheapest(selected), seed)
    # A row's score is out of fold if the detector held it out, or never saw its group.
    is_out_of_fold = ~np.isin(target.groups[rows], target.groups[sample])
    outlier_scores = np.zeros(len(rows), np.float32)
    if len(unseen := np.flatnonzero(~np.isin(rows, sample))):
        features = candidates.features(selected, rows[unseen])
        outlier_scores[unseen] = Scorer(detector)(features, len(unseen)).total[:, 0]
    _, among_rows, among_sample = np.intersect1d(rows, sample, return_indices=True)
    outlier_scores[among_rows], is_out_of_fold[among_rows] = held_out[among_sample], True
    return detector, *learned.fit_familiarity(outlier_scores, is_out_of_fold)


def _train_detector(
    candidates: ImageCandidates, target: Target, base_kernels: list[BaseKernel], seed: int
) -> tuple[KernelModel, NDArray]:
    """Its one score is 1 higher for an outlier. The second result is the sample's held-out scores."""
    provider, sample, names = candidates.provider, candidates.sample, [base.name for base in base_kernels]
    parents = sample[target.subset(sample).sample(OUTLIERS, fewest=1)]
    outliers = [
        replace(one, augmentation=Augmentation((OUTLIER,), seed + int.from_bytes(one.scan.digest[:4])))
        for one in (candidates.samples[row] for row in parents)
    ]
    spoilt = stacked(list(provider.features(outliers, names, "Learning what is unfamiliar")), names)
    real = candidates.features(base_kernels, sample)

    def features(name: str) -> NDArray:
        return np.concatenate([real(name), spoilt[name]])

    def outlier_rows(base: BaseKernel) -> NDArray:
        rows = feature(base.name).unpack(features(base.name))
        return base.weighted_kernel(base.kernel.cross_distances(rows[len(sample) :], rows))

    across = np.sum(list(provider.workers.map(outlier_rows, base_kernels)), axis=0)
    known = sum(base.weight * candidates.kernels[provider.names.index(base.name)] for base in base_kernels)
    kernel = np.vstack([np.hstack([known, across[:, : len(sample)].T]), across])
    is_outlier = (np.arange(len(kernel)) >= len(sample)).astype(np.intp)
    fit = LeastSquares(kernel, ClassTarget(is_outlier, target.groups[np.concatenate([sample, parents])], 2))
    detector = build_kernel_model(
        base_kernels, features, fit.coefficients[:, 1:], fit.bias[1:], provider.workers.map
    )
    return detector, fit.held_out[: len(sample), 1]


def _cheapest(base_kernels: list[BaseKernel]) -> list[BaseKernel]:
    """The linear ones, which cost next to nothing to apply; failing those, the heaviest one."""
    cheap = [base for base in base_kernels if base.kernel.has_primal_weights] or base_kernels[:1]
    return [replace(base, weight=base.weight / sum(one.weight for one in cheap)) for base in cheap]

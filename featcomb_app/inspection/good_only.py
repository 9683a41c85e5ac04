"""Anomaly detection: fitting normality models to good images, and selecting among them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

import msgspec
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices, Pixels
from featcomb_app.inspection.alignment import learn_alignment
from featcomb_app.inspection.cells import CELL, shrink
from featcomb_app.inspection.ensemble import LONGEST_SIDE, Ensemble, EnsembleSettings
from featcomb_app.inspection.gaussians import Clusters, sample_descriptors
from featcomb_app.inspection.member_selection import MEMBER_SPREAD, peaks_of, select_members, standard_scale
from featcomb_app.inspection.members import (
    CELL_PLACES,
    MEMBERS,
    NETWORK,
    NORMALITY_MODELS,
    PERCEPTRON,
    ImageViews,
)
from featcomb_app.inspection.patches import OVERVIEW
from featcomb_app.inspection.perceptron import Bag, Bags, fit_perceptron
from featcomb_app.inspection.supervised import good_bags
from featcomb_app.inspection.synthetic_defects import paint_defects
from featcomb_app.inspection.training_images import EnsembleFit, InspectionImages, augmented

SIDE = 256
#: Bounds on the images that are learned from, that get copies, that members are tried on, and painted on.
_MOST_IMAGES, _MOST_COPIES, _MOST_TRIED, _MOST_SYNTHETIC = 150, 40, 64, 21
_DESCRIPTORS, _CELLS, _MOST_STEPS = 50_000, 200_000, 250
#: In pixels. Most synthetic defects are small, since large ones are easy for every member.
_DEFECT_REACHES = (10, 20, 64)
#: These share their features, and do better on real defects than synthetic ones let them show.
_ALWAYS = (PERCEPTRON, CELL_PLACES)
#: A real defect counts as this many synthetic ones.
_REAL_WEIGHT = 12
#: A good image is a suspect above this score. Few are: the rest must have set the scale.
_SUSPECT_SCORE = 7


def fit_good_only(images: InspectionImages) -> EnsembleFit:
    """Bad images only help to select the members, and each is scored by a selection made without it."""
    candidates = _Candidates(images)
    first, good = candidates.select(), np.flatnonzero(~images.is_bad)
    # Among few images a bad one shifts the normality model far, so the first test is milder.
    if not (suspects := _outliers(first.scores, good, 3 + len(good) / 50)):
        return first
    second = candidates.select(without=suspects)
    # They must stand out even more once they are left out of the fit.
    confirmed = set(suspects) & set(_outliers(second.scores, good, _SUSPECT_SCORE))
    return replace(second, suspects=tuple(sorted(confirmed))) if confirmed else first


def _outliers(scores: Floats, good: Indices, least: float) -> list[int]:
    worst = good[np.argsort(-scores[good])][: max(2, len(good) // 50)]
    return worst[scores[worst] > min(least, _SUSPECT_SCORE)].tolist()


class _Candidates:
    """Every member, fitted without each fold in turn."""

    def __init__(self, images: InspectionImages) -> None:
        self._images, self._folds, self._aligner = images, images.folds(), _aligner(images)
        models = [name for name in NORMALITY_MODELS if images.patches or name != NETWORK]
        self._names = [PERCEPTRON, *models]
        self._fitted: list[dict[str, dict[str, Floats]]] = []
        rows = images.sample(_MOST_IMAGES, ~images.is_bad).tolist()
        quota = _DESCRIPTORS // (len(rows) + len(rows[:_MOST_COPIES]))

        def describe(row: int) -> tuple[list[Bag], dict[str, Floats]]:
            random, pixels = images.random(row), self._load(row)
            versions = [self._views(pixels)]
            if row in rows[:_MOST_COPIES]:
                versions.append(self._views(augmented(pixels, random)))
            bags, descriptors = good_bags(row, versions, _CELLS // len(rows), random), {}
            for name in models:
                grids = (NORMALITY_MODELS[name].view(views, np.asarray) for views in versions)
                descriptors[name] = np.vstack([sample_descriptors(grid, quota, random) for grid in grids])
            return bags, descriptors

        bags, samples = zip(*images.mapper(describe, rows), strict=True)
        self._bags = Bags(list(chain.from_iterable(bags)))

        def cluster(name: str) -> Clusters:
            parts, model = [descriptors[name] for descriptors in samples], NORMALITY_MODELS[name]
            owners = np.repeat(rows, [len(part) for part in parts])
            return Clusters(
                np.vstack(parts),
                owners,
                count=model.clusters,
                place_weight=model.place_weight,
                seed=images.seed,
            )

        self._clusters = dict(zip(models, images.mapper(cluster, models), strict=True))

    def select(self, without: Sequence[int] = ()) -> EnsembleFit:
        images, folds = self._images, self._folds
        trusted = ~images.is_bad & ~np.isin(np.arange(len(folds)), without)
        good, bad = (images.sample(_MOST_TRIED, among).tolist() for among in (trusted, images.is_bad))
        every_fold = range(folds.max() + 2)  # The last leaves nothing out.
        self._fitted = list(images.mapper(self._fit, [trusted & (folds != fold) for fold in every_fold]))
        clean = list(images.mapper(lambda row: self._held_out_scores(self._load(row), row), good))
        real = list(images.mapper(lambda row: self._held_out_scores(self._load(row), row), bad))
        trials = images.mapper(self._try_on_synthetic, enumerate(np.resize(good, _MOST_SYNTHETIC)))
        copies, synthetic = zip(*trials, strict=True)
        scales = np.array(
            [standard_scale(peaks_of(clean, [at]), MEMBER_SPREAD) for at in range(len(self._names))]
        )
        clean, usual, defects = (
            [(region - scales[:, :1]) / scales[:, 1:] for region in regions]
            for regions in (clean, chain(clean, *copies), chain(real, *synthetic))
        )

        @cache
        def choose(training_mask: tuple[bool, ...]) -> list[int]:
            weights = np.r_[_REAL_WEIGHT * np.array(training_mask), np.ones(len(defects) - len(bad))]
            return select_members(usual, defects, weights, [self._names.index(name) for name in _ALWAYS])

        ensembles = []
        for fold in every_fold:
            kept, fitted = choose(tuple(folds[bad] != fold)), self._fitted[fold]
            members = {self._names[at]: fitted[self._names[at]] | {"scale": scales[at]} for at in kept}
            settings = msgspec.structs.replace(self._aligner.settings, members=tuple(members))
            scale = standard_scale(peaks_of(clean, kept))
            ensembles.append(Ensemble.of(settings, members, scale=scale, **self._aligner.arrays))
        return images.scored_by(ensembles, folds)

    def _try_on_synthetic(self, turn: tuple[int, int]) -> tuple[list[Floats], list[Floats]]:
        """The scores of some augmented copies of a held-out image, and at each synthetic defect in it."""
        number, row = turn
        random, pixels = self._images.random(row, number), self._load(row)
        painted, numbers = paint_defects(pixels, 6, random, _DEFECT_REACHES[number % len(_DEFECT_REACHES)])
        scores = self._held_out_scores(painted, row)
        masks = (
            shrink((numbers == one + 1).astype(np.float32), CELL).ravel() > 0 for one in range(numbers.max())
        )
        copies = [augmented(pixels, random)] if number % 2 else []
        return [self._held_out_scores(one, row) for one in copies], [scores[:, mask] for mask in masks]

    def _held_out_scores(self, pixels: Pixels, row: int) -> Floats:
        """`(members, cells)`, from the fits without the row's fold."""
        views, fitted = self._views(pixels), self._fitted[self._folds[row]]
        return np.array([MEMBERS[name].scores(views, fitted[name]).ravel() for name in self._names])

    def _fit(self, usable: NDArray[np.bool_]) -> dict[str, dict[str, Floats]]:
        weights = fit_perceptron(self._bags, usable, min(150 + usable.sum(), _MOST_STEPS), self._images.seed)
        return {PERCEPTRON: weights} | {
            name: clusters.fit(usable) for name, clusters in self._clusters.items()
        }

    def _load(self, row: int) -> Pixels:
        return self._aligner.aligned(self._images.load(row, self._aligner.shape_for))[0]

    def _views(self, pixels: Pixels) -> ImageViews:
        return ImageViews(pixels, self._aligner.settings.channels, self._images.patches)


def _aligner(images: InspectionImages) -> Ensemble:
    """An ensemble with no members yet, which aligns the part if that helps."""
    settings = EnsembleSettings((), SIDE, images.channels())
    rows = images.sample(16, ~images.is_bad).tolist()
    sample = list(images.mapper(lambda row: images.load(row, settings.shape_for), rows))
    shorter, longer = sorted(sample[0].shape[:2])
    if longer > 4 * shorter or not (found := learn_alignment(sample)):
        return Ensemble(settings, {})
    outline, box = found
    # The box gets the pixels that the whole frame would have had.
    side = int(np.clip((OVERVIEW / box[2] / box[3]) ** 0.5 * shorter / longer, SIDE, LONGEST_SIDE))
    return Ensemble(EnsembleSettings((), side, settings.channels, box=box), {"outline": outline})

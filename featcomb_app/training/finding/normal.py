"""Learning what good images look like, and which experts tell best when one doesn't."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from extractors.alignment import learn_alignment
from extractors.arrays import Floats, Indices, Pixels
from extractors.cells import CELL, shrink
from extractors.local_views import OVERVIEW
from featcomb_app.features.experts import CELL_PLACES, EXPERTS, FLAWS, LIKENESSES, NETWORK, Patches, Sight
from featcomb_app.features.finder import LONGEST_SIDE, Finder, FinderSettings
from featcomb_app.learning.maps.choosing import EXPERT_SPREAD, choose_experts, peaks_of, standard_scale
from featcomb_app.learning.maps.flaws import paint_flaws
from featcomb_app.learning.maps.gaussians import Clusters, sample_descriptors
from featcomb_app.learning.maps.perceptron import Bags, fit_perceptron
from featcomb_app.training.finding.defects import good_bags
from featcomb_app.training.finding.photos import Finding, Photos, drifted, finder_of

SIDE = 256
#: Bounds on the images that are learnt from, that get copies, that experts are tried on, and painted.
_MOST_IMAGES, _MOST_COPIES, _MOST_TRIED, _MOST_PAINTED = 150, 40, 64, 21
_DESCRIPTORS, _CELLS, _MOST_STEPS = 50_000, 200_000, 250
#: How far painted flaws may reach, in pixels. Most are small, since large ones are easy for every expert.
_GRADES = (10, 20, 64)
#: These share their features, and do better on real defects than painted ones let them show.
_ALWAYS = (FLAWS, CELL_PLACES)
#: A real defect counts as this many painted ones.
_REAL_WEIGHT = 12
#: A good image is a suspect above this score. Few are: the rest must have set the scale.
_SUSPECT_SCORE = 7


def learn_normal(photos: Photos, patches: Patches | None = None) -> Finding:
    """Bad images only help to choose the experts, and none has a say in the finder that scores it."""
    panel = _Panel(photos, patches)
    first, good = panel.finding(), np.flatnonzero(~photos.is_bad)
    # Among few images a bad one has much sway over what is usual, so less is asked of it at first.
    if not (suspects := _outliers(first.scores, good, 3 + len(good) / 50)):
        return first
    second = panel.finding(without=suspects)
    # They must stand out even more once they no longer teach what is usual.
    confirmed = set(suspects) & set(_outliers(second.scores, good, _SUSPECT_SCORE))
    return replace(second, suspects=tuple(sorted(confirmed))) if confirmed else first


def _outliers(scores: Floats, good: Indices, least: float) -> list[int]:
    worst = good[np.argsort(-scores[good])][: max(2, len(good) // 50)]
    return worst[scores[worst] > min(least, _SUSPECT_SCORE)].tolist()


class _Panel:
    """Every expert, fitted without each fold in turn."""

    def __init__(self, photos: Photos, patches: Patches | None) -> None:
        self._photos, self._patches, self._folds = photos, patches, photos.folds()
        self._aligner = _aligner(photos)
        self._likenesses = [name for name in LIKENESSES if patches or name != NETWORK]
        self._names = [FLAWS, *self._likenesses]
        self._fitted: list[dict[str, dict[str, Floats]]] = []
        rows = photos.sample(_MOST_IMAGES, ~photos.is_bad).tolist()

        def study(row: int) -> tuple[list, list[Floats]]:
            random, pixels = photos.random(row), self._load(row)
            sights = [self._sight(pixels)]
            if row in rows[:_MOST_COPIES]:
                sights.append(self._sight(drifted(pixels, random)))
            quota = _DESCRIPTORS // (len(rows) + len(rows[:_MOST_COPIES]))
            return good_bags(row, sights, _CELLS // len(rows), random), [
                np.vstack(
                    [
                        sample_descriptors(LIKENESSES[name].view(one, np.asarray), quota, random)
                        for one in sights
                    ]
                )
                for name in self._likenesses
            ]

        bags, samples = zip(*photos.mapper(study, rows), strict=True)
        self._bags = Bags(list(chain.from_iterable(bags)))

        def cluster(number: int) -> Clusters:
            parts, expert = [one[number] for one in samples], LIKENESSES[self._likenesses[number]]
            owners = np.repeat(rows, [len(part) for part in parts])
            return Clusters(
                np.vstack(parts),
                owners,
                count=expert.clusters,
                place_weight=expert.place_weight,
                seed=photos.seed,
            )

        self._clusters = dict(
            zip(self._likenesses, photos.mapper(cluster, range(len(self._likenesses))), strict=True)
        )

    def finding(self, without: Sequence[int] = ()) -> Finding:
        photos, folds = self._photos, self._folds
        trusted = ~photos.is_bad & ~np.isin(np.arange(len(folds)), without)
        good, bad = (photos.sample(_MOST_TRIED, among).tolist() for among in (trusted, photos.is_bad))
        self._fitted = list(
            photos.mapper(self._fit, [trusted & (folds != fold) for fold in range(folds.max() + 2)])
        )
        clean = list(photos.mapper(lambda row: self._evidence(self._load(row), row), good))
        real = list(photos.mapper(lambda row: self._evidence(self._load(row), row), bad))
        shaken, painted = zip(
            *photos.mapper(self._practise, enumerate(np.resize(good, _MOST_PAINTED))), strict=True
        )
        scales = np.array(
            [standard_scale(peaks_of(clean, [expert]), EXPERT_SPREAD) for expert in range(len(self._names))]
        )
        clean, usual, flawed = (
            [(region - scales[:, :1]) / scales[:, 1:] for region in regions]
            for regions in (clean, chain(clean, *shaken), chain(real, *painted))
        )

        @cache
        def choose(heard: tuple[bool, ...]) -> list[int]:
            weights = np.r_[_REAL_WEIGHT * np.array(heard), np.ones(len(flawed) - len(bad))]
            return choose_experts(usual, flawed, weights, [self._names.index(name) for name in _ALWAYS])

        choices = [choose(tuple(folds[bad] != fold)) for fold in range(folds.max() + 2)]
        finders = []
        for fold, kept in enumerate(choices):
            experts = {
                self._names[one]: self._fitted[fold][self._names[one]] | {"scale": scales[one]}
                for one in kept
            }
            settings = replace(self._aligner.settings, experts=tuple(experts))
            scale = standard_scale(peaks_of(clean, kept))
            finders.append(finder_of(settings, experts, scale=scale, **self._aligner.arrays))
        return photos.finding(finders, folds, self._patches)

    def _practise(self, turn: tuple[int, int]) -> tuple[list[Floats], list[Floats]]:
        """The evidence in some drifted copies of a held-out image, and at each flaw of a painted one."""
        number, row = turn
        random, pixels = self._photos.random(row, number), self._load(row)
        painted, numbers = paint_flaws(pixels, 6, random, _GRADES[number % len(_GRADES)])
        evidence = self._evidence(painted, row)
        masks = (
            shrink((numbers == one + 1).astype(np.float32), CELL).ravel() > 0 for one in range(numbers.max())
        )
        copies = [drifted(pixels, random)] if number % 2 else []
        return [self._evidence(one, row) for one in copies], [evidence[:, mask] for mask in masks]

    def _evidence(self, pixels: Pixels, row: int) -> Floats:
        """`(experts, cells)`, from those that are blind to the row."""
        sight, fitted = self._sight(pixels), self._fitted[self._folds[row]]
        return np.array([EXPERTS[name].evidence(sight, fitted[name]).ravel() for name in self._names])

    def _fit(self, usable: NDArray[np.bool_]) -> dict[str, dict[str, Floats]]:
        flaws = fit_perceptron(self._bags, usable, min(150 + usable.sum(), _MOST_STEPS), self._photos.seed)
        return {FLAWS: flaws} | {name: clusters.fit(usable) for name, clusters in self._clusters.items()}

    def _load(self, row: int) -> Pixels:
        return self._aligner.aligned(self._photos.load(row, self._aligner.shape_for))[0]

    def _sight(self, pixels: Pixels) -> Sight:
        return Sight(pixels, self._aligner.settings.channels, self._patches)


def _aligner(photos: Photos) -> Finder:
    """A finder with no experts yet, which aligns the part if that helps."""
    settings = FinderSettings((), SIDE, photos.channels())
    rows = photos.sample(16, ~photos.is_bad).tolist()
    images: list[NDArray] = list(photos.mapper(lambda row: photos.load(row, settings.shape_for), rows))
    if max(images[0].shape[:2]) > 4 * min(images[0].shape[:2]) or not (found := learn_alignment(images)):
        return Finder(settings, {})
    outline, box = found
    # The box gets the pixels that the whole frame would have had.
    side = (OVERVIEW / box[2] / box[3]) ** 0.5 * min(images[0].shape[:2]) / max(images[0].shape[:2])
    return Finder(
        replace(settings, side=int(np.clip(side, SIDE, LONGEST_SIDE)), box=box), {"outline": outline}
    )

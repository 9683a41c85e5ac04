"""Learning where defects are from good and bad images, with masks for all, some or none."""

from dataclasses import replace
from itertools import chain

import cv2
import numpy as np
from numpy.typing import NDArray

from featcomb_app.inspection.cells import CELL, log_planes, shrink
from featcomb_app.inspection.ensemble import Ensemble, EnsembleSettings
from featcomb_app.inspection.members import PERCEPTRON, ImageViews
from featcomb_app.inspection.perceptron import Bag, Bags, Kind, fit_perceptron
from featcomb_app.inspection.synthetic_defects import paint_defects
from featcomb_app.inspection.training_images import EnsembleFit, InspectionImages, augmented

SIDE = 384
#: Bounds on what is learned from: images of each kind, cells, and images that get augmented copies.
_MOST_IMAGES, _MOST_CELLS, _MOST_COPIES = 600, 1_000_000, 64
_DEFECTS_A_COPY, _CELLS_A_DEFECT, _MOST_STEPS = 12, 32, 600
#: Up to this many images are few. Cluttered ones differ by this much, in log intensity, in coarse detail.
_FEW, _CLUTTER, _PLAIN_AUROC = 150, 0.06, 0.93


def fit_supervised(images: InspectionImages, *, as_trial: bool = False) -> EnsembleFit:
    """Needs at least two good images and a bad one. A trial is quick, and learns only obvious defects."""
    settings = EnsembleSettings((PERCEPTRON,), SIDE, images.channels())
    good, bad = (images.sample(_MOST_IMAGES, among).tolist() for among in (~images.is_bad, images.is_bad))
    copies, steps = _MOST_COPIES, min(max(150, 3 * len(good + bad) // 2), _MOST_STEPS)
    if as_trial:
        copies, steps = 6, 50
    copied, quota = set(good[:copies] + bad[:copies]), _MOST_CELLS // len(good + bad)

    def describe(row: int) -> list[Bag]:
        random = images.random(row)
        views = ImageViews(images.load(row, settings.shape_for), settings.channels)
        mask = images.load_mask(row, views.pixels.shape[:2]) if images.is_bad[row] else None
        versions = [views, ImageViews(augmented(views.pixels, random), views.channels)][: 1 + (row in copied)]
        if not images.is_bad[row]:
            return good_bags(row, versions, quota, random)
        if mask is None or not mask.any():
            return [(row, Kind.UNMASKED, _some_cells(views.cells, quota, random))]
        near = cv2.dilate(shrink(mask.astype(np.float32), CELL), np.ones((5, 5))) > 0
        bags = [] if near.mean() > 0.8 else [(row, Kind.GOOD, _some_cells(views.cells[~near], quota, random))]
        return bags + [(row, Kind.MASKED, _cells_under(mask, one, random)) for one in versions]

    bags, folds = Bags(list(chain.from_iterable(images.mapper(describe, good + bad)))), images.folds()
    fitted = images.mapper(
        lambda fold: fit_perceptron(bags, folds != fold, steps, images.seed), range(folds.max() + 2)
    )
    return images.scored_by([Ensemble.of(settings, {PERCEPTRON: one}) for one in fitted], folds)


def is_worth_learning(images: InspectionImages) -> bool:
    """On a few cluttered photographs, a quick trial fit comes first. It must locate the defects."""
    if len(images.groups) > _FEW:
        return True
    good, bad = (images.sample(16, among).tolist() for among in (~images.is_bad, images.is_bad))
    shades = np.array([log_planes(images.load(row, lambda height, width: (32, 32)), 1)[0] for row in good])
    details = np.array([one - cv2.blur(one, (7, 7)) for one in shades])
    if np.median(np.abs(details - details.mean(axis=0))) < _CLUTTER:
        return True
    rows = good + bad
    few = replace(
        images,
        load=lambda row, shape_for: images.load(rows[row], shape_for),
        is_bad=images.is_bad[rows],
        groups=images.groups[rows],
    )
    scores = fit_supervised(few, as_trial=True).scores
    return bool((scores[few.is_bad, None] > scores[~few.is_bad]).mean() >= _PLAIN_AUROC)


def good_bags(row: int, versions: list[ImageViews], quota: int, random: np.random.Generator) -> list[Bag]:
    """The cells of a good image and, if it has an augmented copy, that copy's and some synthetic defects'."""
    bags = [(row, Kind.GOOD, _some_cells(views.cells, quota, random)) for views in versions]
    if len(versions) > 1:
        painted, numbers = paint_defects(versions[0].pixels, _DEFECTS_A_COPY, random)
        version = augmented(painted, random) if random.random() < 0.3 else painted
        views = ImageViews(version, versions[0].channels)
        bags += [
            (row, Kind.SYNTHETIC, _cells_under(numbers == one, views, random))
            for one in range(1, numbers.max() + 1)
        ]
    return bags


def _some_cells(grid: NDArray[np.int8], quota: int, random: np.random.Generator) -> NDArray[np.int8]:
    """The oddest cells first, and then any."""
    cells = grid.reshape(-1, grid.shape[-1])
    usual = cells[:: 1 + len(cells) // 256].astype(np.float32)
    squares = np.square((cells - usual.mean(axis=0)) / (usual.std(axis=0) + 2))
    order = np.argsort(-np.einsum("ij,ij->i", squares, squares))
    random.shuffle(order[quota // 4 :])
    return cells[order[:quota]]


def _cells_under(mask: NDArray[np.bool_], views: ImageViews, random: np.random.Generator) -> NDArray[np.int8]:
    down, across = np.divmod(random.choice(np.flatnonzero(mask), _CELLS_A_DEFECT), mask.shape[1])
    return views.cells[down // CELL, across // CELL]

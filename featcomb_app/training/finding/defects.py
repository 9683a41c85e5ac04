"""Learning where defects are from good and bad images, with masks for all, some or none."""

from dataclasses import replace
from itertools import chain

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.cells import CELL, log_planes, shrink
from featcomb_app.features.experts import FLAWS, Sight
from featcomb_app.features.finder import FinderSettings
from featcomb_app.learning.maps.flaws import paint_flaws
from featcomb_app.learning.maps.perceptron import Bag, Bags, Kind, fit_perceptron
from featcomb_app.training.finding.photos import Finding, Photos, drifted, finder_of

SIDE = 384
#: Bounds on what is learnt from: images of each kind, cells, and images that get painted or drifted copies.
_MOST_IMAGES, _MOST_CELLS, _MOST_COPIES = 600, 1_000_000, 64
_FLAWS_A_COPY, _CELLS_A_FLAW, _MOST_STEPS = 12, 32, 600
#: Up to this many images are few. Cluttered ones differ by this much, in log intensity, in coarse detail.
_FEW, _CLUTTER, _PLAIN_AUROC = 150, 0.06, 0.93


def learn_defects(photos: Photos, *, in_haste: bool = False) -> Finding:
    """Needs at least two good images and a bad one. `in_haste`, it learns only what is plain to see."""
    settings = FinderSettings((FLAWS,), SIDE, photos.channels())
    good, bad = (photos.sample(_MOST_IMAGES, among).tolist() for among in (~photos.is_bad, photos.is_bad))
    copies, steps = (
        (6, 50) if in_haste else (_MOST_COPIES, min(max(150, 3 * len(good + bad) // 2), _MOST_STEPS))
    )
    copied, quota = set(good[:copies] + bad[:copies]), _MOST_CELLS // len(good + bad)

    def study(row: int) -> list[Bag]:
        random, sight = photos.random(row), Sight(photos.load(row, settings.shape_for), settings.channels)
        mask = photos.load_mask(row, sight.pixels.shape[:2]) if photos.is_bad[row] else None
        sights = [sight, Sight(drifted(sight.pixels, random), sight.channels)][: 1 + (row in copied)]
        if not photos.is_bad[row]:
            return good_bags(row, sights, quota, random)
        if mask is None or not mask.any():
            return [(row, Kind.SOMEWHERE, _some_cells(sight.cells, quota, random))]
        near = cv2.dilate(shrink(mask.astype(np.float32), CELL), np.ones((5, 5))) > 0
        rest = (
            [] if near.mean() > 0.8 else [(row, Kind.SOUND, _some_cells(sight.cells[~near], quota, random))]
        )
        return rest + [(row, Kind.MASKED, _cells_under(mask, one, random)) for one in sights]

    bags, folds = Bags(list(chain.from_iterable(photos.mapper(study, good + bad)))), photos.folds()
    fitted = photos.mapper(
        lambda fold: fit_perceptron(bags, folds != fold, steps, photos.seed), range(folds.max() + 2)
    )
    return photos.finding([finder_of(settings, {FLAWS: one}) for one in fitted], folds)


def is_worth_learning(photos: Photos) -> bool:
    """From labels alone, a few cluttered photographs seldom repay a finder, unless a hasty one succeeds."""
    if len(photos.groups) > _FEW:
        return True
    good, bad = (photos.sample(16, among).tolist() for among in (~photos.is_bad, photos.is_bad))
    shades = np.array([log_planes(photos.load(row, lambda height, width: (32, 32)), 1)[0] for row in good])
    details = np.array([one - cv2.blur(one, (7, 7)) for one in shades])
    if np.median(np.abs(details - details.mean(axis=0))) < _CLUTTER:
        return True
    rows = good + bad
    few = replace(
        photos,
        load=lambda row, shape_for: photos.load(rows[row], shape_for),
        is_bad=photos.is_bad[rows],
        groups=photos.groups[rows],
    )
    scores = learn_defects(few, in_haste=True).scores
    return bool((scores[few.is_bad, None] > scores[~few.is_bad]).mean() >= _PLAIN_AUROC)


def good_bags(row: int, sights: list[Sight], quota: int, random: np.random.Generator) -> list[Bag]:
    """The cells of a good image and, if it has a drifted copy, that copy's and those of painted flaws."""
    bags = [(row, Kind.SOUND, _some_cells(sight.cells, quota, random)) for sight in sights]
    if len(sights) > 1:
        painted, numbers = paint_flaws(sights[0].pixels, _FLAWS_A_COPY, random)
        sight = Sight(drifted(painted, random) if random.random() < 0.3 else painted, sights[0].channels)
        bags += [
            (row, Kind.PAINTED, _cells_under(numbers == one, sight, random))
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


def _cells_under(mask: NDArray[np.bool_], sight: Sight, random: np.random.Generator) -> NDArray[np.int8]:
    down, across = np.divmod(random.choice(np.flatnonzero(mask), _CELLS_A_FLAW), mask.shape[1])
    return sight.cells[down // CELL, across // CELL]

"""The images that a localiser learns from, and their out-of-fold scores."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices, Pixels
from featcomb_app.datasets.examples import Example
from featcomb_app.errors import UnreadableImageError
from featcomb_app.features.augmentation import random_augmentations
from featcomb_app.features.config import FeatureConfig, Patches
from featcomb_app.images.decode import decode_to_shape, upright_size
from featcomb_app.images.mask import read_mask
from featcomb_app.images.view import Crop
from featcomb_app.inspection.ensemble import Ensemble, Peak
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.folds import stratified_folds

logger = logging.getLogger(__name__)

FOLDS = 4
Shape = tuple[int, int]


@dataclass(frozen=True)
class EnsembleFit:
    #: The one that saw every image, and for each image one that never saw its group, with the peak it finds.
    ensemble: Ensemble
    out_of_fold: list[Ensemble]
    peaks: list[Peak]
    #: Rows that were given as good but look defective. They were not learned from, and set no threshold.
    suspects: tuple[int, ...] = ()

    @cached_property
    def scores(self) -> Floats:
        return np.array([peak.score for peak in self.peaks], np.float32)


@dataclass(frozen=True)
class InspectionImages:
    #: Takes a row and a function from its height and width to those wanted.
    load: Callable[[int, Callable[[int, int], Shape]], Pixels]
    is_bad: NDArray[np.bool_]
    groups: Indices
    #: Takes a bad image's row and the height and width wanted.
    load_mask: Callable[[int, Shape], NDArray[np.bool_] | None] = lambda row, shape: None
    seed: int = 0
    mapper: Map = map
    patches: Patches | None = None

    @classmethod
    def of(
        cls,
        examples: list[Example],
        good: str | None,
        groups: Indices,
        config: FeatureConfig,
        seed: int,
        mapper: Map,
    ) -> "InspectionImages":
        def load(row: int, shape_for: Callable[[int, int], Shape]) -> Pixels:
            return decode_to_shape(examples[row].source, shape_for, view=config.view)[0]

        def load_mask(row: int, shape: Shape) -> NDArray[np.bool_] | None:
            return mask_of(examples[row], config.view.crop, shape)

        is_bad = np.array([good not in (None, example.label) for example in examples])
        return cls(load, is_bad, groups, load_mask, seed, mapper, config.patches)

    def random(self, *keys: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *keys])

    def sample(self, count: int, among: NDArray[np.bool_]) -> Indices:
        return self.random().permutation(np.flatnonzero(among))[:count]

    def folds(self) -> Indices:
        """If one fold would take every good image, they are held out singly, for want of anything better."""
        for groups in (self.groups, np.arange(len(self.groups))):
            folds = stratified_folds(self.is_bad.astype(int), groups, count=FOLDS, seed=self.seed)
            if np.ptp(folds[~self.is_bad]):
                break
        return np.unique(folds, return_inverse=True)[1]

    def channels(self) -> int:
        rows = self.sample(8, ~self.is_bad).tolist() + self.sample(8, self.is_bad).tolist()
        return max(np.atleast_3d(self.load(row, lambda height, width: (8, 8))).shape[2] for row in rows)

    def scored_by(self, ensembles: Sequence[Ensemble], folds: Indices) -> EnsembleFit:
        """`ensembles` has the one that was fitted without each fold, and then the one that saw them all."""
        out_of_fold = [ensembles[fold] for fold in folds]

        def peak(row: int) -> Peak:
            return out_of_fold[row].locate(self.load(row, out_of_fold[row].shape_for), self.patches).peak

        return EnsembleFit(ensembles[-1], out_of_fold, list(self.mapper(peak, range(len(folds)))))


def mask_of(example: Example, crop: Crop | None, shape: Shape) -> NDArray[np.bool_] | None:
    try:
        if example.mask is not None:
            return read_mask(example.mask, upright_size(example.source), crop, shape)
    except UnreadableImageError as error:
        logger.warning("The mask of %s is not used: %s", example, error)
    return None


def augmented(pixels: Pixels, random: np.random.Generator) -> Pixels:
    return random_augmentations(1, random, is_colour=pixels.ndim == 3)[0].apply(pixels)

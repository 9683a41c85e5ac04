"""The images that a finder learns from, and what it gives back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices, Pixels
from featcomb_app.features.disturbances import drifts
from featcomb_app.features.experts import Patches
from featcomb_app.features.finder import Finder, FinderSettings
from featcomb_app.learning.folds import stratified_folds

FOLDS = 4


@dataclass(frozen=True)
class Finding:
    finder: Finder
    #: For each training image, from the finder that `blind` gives for its row, which never saw its group.
    scores: Floats
    peaks: Floats
    blind: Callable[[int], Finder]
    #: Rows that were given as good but look flawed. They were not learnt from, and must not set a bar.
    suspects: tuple[int, ...] = ()


@dataclass(frozen=True)
class Photos:
    #: Takes a row and a function from its height and width to those wanted.
    load: Callable[[int, Callable[[int, int], tuple[int, int]]], Pixels]
    is_bad: NDArray[np.bool_]
    groups: NDArray[np.integer]
    #: Takes a bad image's row and the height and width wanted.
    load_mask: Callable[[int, tuple[int, int]], NDArray[np.bool_] | None] = lambda row, shape: None
    seed: int = 0
    mapper: Callable[[Callable, Iterable], Iterable] = map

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

    def finding(self, finders: Sequence[Finder], folds: Indices, patches: Patches | None = None) -> Finding:
        """`finders` has the one that is blind to each fold, and then the one that saw them all."""

        def blind(row: int) -> Finder:
            return finders[folds[row]]

        def look(row: int) -> tuple[float, ...]:
            _, score, peak = blind(row).look(self.load(row, blind(row).shape_for), patches)
            return score, *peak

        found = np.array(list(self.mapper(look, range(len(folds)))), np.float32)
        return Finding(finders[-1], found[:, 0], found[:, 1:], blind)


def drifted(pixels: Pixels, random: np.random.Generator) -> Pixels:
    return drifts(1, random, is_colour=pixels.ndim == 3)[0].apply(pixels)


def finder_of(settings: FinderSettings, experts: dict[str, dict[str, NDArray]], **others: NDArray) -> Finder:
    """Maps for which no scale is given are left as they are."""
    plain = {"scale": np.array([0, 1])}
    named = plain | {
        f"{expert}.{name}": one for expert, own in experts.items() for name, one in (plain | own).items()
    }
    return Finder(
        settings, {key: np.array(one, np.float32, order="C") for key, one in (named | others).items()}
    )

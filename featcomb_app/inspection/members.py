"""The members that an ensemble averages. Each gives every cell an anomaly score, as a logarithm."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Pixels
from featcomb_app.features.config import Patches
from featcomb_app.inspection.cells import CELL, cell_features, log_planes, resized
from featcomb_app.inspection.gaussians import AXES, USUAL, distances
from featcomb_app.inspection.patches import overview, raw_patches, tiled
from featcomb_app.inspection.perceptron import HIDDEN, odds

Arrays = Mapping[str, NDArray]
Shapes = dict[str, tuple[int, ...]]
Step = Callable[[NDArray], NDArray]


@dataclass
class ImageViews:
    """An image whose sides are whole numbers of cells, and what several members need of it."""

    pixels: Pixels
    channels: int
    patches: Patches | None = None

    @property
    def grid(self) -> tuple[int, int]:
        return self.pixels.shape[0] // CELL, self.pixels.shape[1] // CELL

    @cached_property
    def planes(self) -> list[Floats]:
        return log_planes(self.pixels, self.channels)

    @cached_property
    def overview(self) -> list[Floats]:
        return overview(self.planes)

    @cached_property
    def cells(self) -> NDArray[np.int8]:
        return tiled(cell_features, self.planes)


class Member(Protocol):
    def scores(self, views: ImageViews, arrays: Arrays) -> NDArray: ...

    def shapes(self, channels: int, arrays: Arrays) -> Shapes:
        """What the arrays' shapes must be, given those sizes that they are free to choose."""


class DefectPerceptron:
    """Scores how like a defect a cell is. It learns from real or synthetic ones."""

    def scores(self, views: ImageViews, arrays: Arrays) -> NDArray:
        strength = np.logaddexp(odds(views.cells, arrays), 0)
        # A small defect stands out sharply, and a large, faint one by its extent.
        # The divisor gives good images about the spread that other members do.
        return np.log(_smoothed(strength, 0.6) + 2 * _smoothed(strength, 4) + 1e-3) / 3

    def shapes(self, channels: int, arrays: Arrays) -> Shapes:
        depth = _blank(channels).cells.shape[2]
        return {"weights": (depth, HIDDEN), "biases": (HIDDEN,), "votes": (HIDDEN,), "prior": (1,)}


@dataclass(frozen=True)
class NormalityModel:
    """Scores how far a cell lies from those of good images, in one view."""

    #: Takes an image, and what to do to each part of its grid of descriptors before they are put together.
    view: Callable[[ImageViews, Step], NDArray]
    clusters: int
    #: How much a descriptor's place in the frame counts.
    place_weight: float = 0
    #: The deviation by which the grid is smoothed.
    smoothing: float = 1.25

    def scores(self, views: ImageViews, arrays: Arrays) -> NDArray:
        far = self.view(views, partial(distances, arrays=arrays))
        # Beyond the frame all counts as usual: mirrored, an oddity at its edge would count twice.
        usual = np.median(far)
        far = resized(_smoothed(far - usual, self.smoothing, cv2.BORDER_CONSTANT), views.grid) + usual
        # Noise raises the whole heatmap a little, which is divided out. Another product raises it by more.
        return np.log(far / (usual / (0.8 * USUAL)).clip(1, 2) + 1)

    def shapes(self, channels: int, arrays: Arrays) -> Shapes:
        clusters = int(np.clip(arrays["centres"].size // AXES, 1, self.clusters))
        # Only a network's depth can't be known beforehand.
        blank = _blank(channels, lambda _: np.zeros((1, 1, max(1, arrays["projection"].size // AXES - 2))))
        return {
            "projection": (self.view(blank, np.asarray).shape[2] + 2, AXES),
            "centres": (clusters, AXES),
            "means": (clusters, AXES),
            "whitening": (clusters, AXES, AXES),
        }


def _in_tiles(coarseness: int, views: ImageViews, then: Step) -> NDArray:
    return tiled(lambda tile: then(raw_patches(tile, coarseness, 2)), views.planes)


def _in_overview(coarseness: int, stride: int, views: ImageViews, then: Step) -> NDArray:
    return then(raw_patches(views.overview, coarseness, stride))


def _as_cells(views: ImageViews, then: Step) -> NDArray:
    return then(views.cells.astype(np.float32))


def _by_network(views: ImageViews, then: Step) -> NDArray:
    if views.patches is None:
        raise ValueError("This localiser needs the patch features of the network that it was trained with.")
    return then(np.asarray(views.patches(views.pixels), np.float32))


def _blank(channels: int, patches: Patches | None = None) -> ImageViews:
    return ImageViews(np.zeros((4 * CELL, 4 * CELL), np.uint8), channels, patches)


class Subject:
    """Finds a subject on a plain background. Its one parameter is the subject's side, in cells."""

    def scores(self, views: ImageViews, arrays: Arrays) -> NDArray:
        side = float(arrays["side"].clip(2, 256)[0])
        return np.log(_smoothed(prominence(views.pixels, views.grid), side / 3) + 1)

    def shapes(self, channels: int, arrays: Arrays) -> Shapes:
        return {"side": (1,)}


def prominence(pixels: Pixels, grid: tuple[int, int]) -> NDArray:
    """How far, in levels, each cell lies from the background around it, which may be unevenly lit."""
    shape, total = (2 * grid[0], 2 * grid[1]), np.zeros(grid, np.float32)
    for band in [pixels] if pixels.ndim == 2 else cv2.split(pixels):
        small = resized(band, shape)
        ground = resized(cv2.medianBlur(resized(small, (32, 32)), 21).astype(np.float32), shape)
        total = np.maximum(total, resized(np.abs(small - ground), grid))
    return total


def _smoothed(grid: NDArray, deviation: float, border: int = cv2.BORDER_REFLECT) -> NDArray:
    return cv2.GaussianBlur(grid, (0, 0), deviation, borderType=border)


PERCEPTRON, CELL_PLACES, NETWORK, SUBJECT = "flaws", "cell-places", "network", "subject"
NORMALITY_MODELS = {
    "fine-texture": NormalityModel(partial(_in_tiles, 1), 16, smoothing=2.5),
    "texture": NormalityModel(partial(_in_tiles, 2), 64),
    "fine-places": NormalityModel(partial(_in_overview, 2, 2), 128, 8),
    "places": NormalityModel(partial(_in_overview, 4, 1), 128, 8),
    "coarse-places": NormalityModel(partial(_in_overview, 8, 1), 128, 8),
    CELL_PLACES: NormalityModel(_as_cells, 128, 25, smoothing=0.8),
    NETWORK: NormalityModel(_by_network, 32, 1, smoothing=0.8),
}
MEMBERS: dict[str, Member] = {PERCEPTRON: DefectPerceptron(), SUBJECT: Subject(), **NORMALITY_MODELS}

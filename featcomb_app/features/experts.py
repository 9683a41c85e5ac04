"""The experts that a finder averages. Each turns an image into evidence for each cell, as a logarithm."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Pixels
from extractors.cells import CELL, cell_features, log_planes, resized
from extractors.local_views import overview, raw_patches, tiled
from featcomb_app.learning.maps.gaussians import AXES, USUAL, distances
from featcomb_app.learning.maps.perceptron import HIDDEN, odds

Arrays = Mapping[str, NDArray]
Shapes = dict[str, tuple[int, ...]]
Step = Callable[[NDArray], NDArray]
#: A network's features for a grid of patches that covers the pixels: `(rows, columns, depth)`.
Patches = Callable[[Pixels], NDArray]


@dataclass
class Sight:
    """An image whose sides are whole numbers of cells, and what several experts need of it."""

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


class Expert(Protocol):
    def evidence(self, sight: Sight, arrays: Arrays) -> NDArray: ...

    def shapes(self, channels: int, arrays: Arrays) -> Shapes:
        """What the arrays' shapes must be, given those sizes that they are free to choose."""


class Flaws:
    """Knows what flaws look like, from real or painted ones."""

    def evidence(self, sight: Sight, arrays: Arrays) -> NDArray:
        strength = np.logaddexp(odds(sight.cells, arrays), 0)
        # A small flaw stands out sharply, and a large, faint one by its extent.
        # The divisor gives good images about the spread that other experts do.
        return np.log(_smoothed(strength, 0.6) + 2 * _smoothed(strength, 4) + 1e-3) / 3

    def shapes(self, channels: int, arrays: Arrays) -> Shapes:
        depth = _blank(channels).cells.shape[2]
        return {"weights": (depth, HIDDEN), "biases": (HIDDEN,), "votes": (HIDDEN,), "prior": (1,)}


@dataclass(frozen=True)
class Likeness:
    """Knows what good images look like in one view."""

    #: Takes a sight, and what to do to each part of its grid of descriptors before they are put together.
    view: Callable[[Sight, Step], NDArray]
    clusters: int
    #: How much a descriptor's place in the frame counts.
    place_weight: float = 0
    #: The deviation by which the grid is smoothed.
    smoothing: float = 1.25

    def evidence(self, sight: Sight, arrays: Arrays) -> NDArray:
        far = self.view(sight, partial(distances, arrays=arrays))
        # Beyond the frame all counts as usual: mirrored, an oddity at its edge would count twice.
        usual = np.median(far)
        far = resized(_smoothed(far - usual, self.smoothing, cv2.BORDER_CONSTANT), sight.grid) + usual
        # A camera's noise raises the whole map a little. Another product raises it by more than is forgiven.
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


def _in_tiles(coarseness: int, sight: Sight, then: Step) -> NDArray:
    return tiled(lambda tile: then(raw_patches(tile, coarseness, 2)), sight.planes)


def _in_overview(coarseness: int, stride: int, sight: Sight, then: Step) -> NDArray:
    return then(raw_patches(sight.overview, coarseness, stride))


def _as_cells(sight: Sight, then: Step) -> NDArray:
    return then(sight.cells.astype(np.float32))


def _by_network(sight: Sight, then: Step) -> NDArray:
    if sight.patches is None:
        raise ValueError("This finder needs the patch features of the network that it was trained with.")
    return then(np.asarray(sight.patches(sight.pixels), np.float32))


def _blank(channels: int, patches: Patches | None = None) -> Sight:
    return Sight(np.zeros((4 * CELL, 4 * CELL), np.uint8), channels, patches)


class Subject:
    """Knows only that the ground is plain. Its one number is the subject's side, in cells."""

    def evidence(self, sight: Sight, arrays: Arrays) -> NDArray:
        return np.log(
            _smoothed(prominence(sight.pixels, sight.grid), float(arrays["side"].clip(2, 256)[0]) / 3) + 1
        )

    def shapes(self, channels: int, arrays: Arrays) -> Shapes:
        return {"side": (1,)}


def prominence(pixels: Pixels, grid: tuple[int, int]) -> NDArray:
    """How far, in levels, each cell lies from the ground around it. The ground may be unevenly lit."""
    shape, total = (2 * grid[0], 2 * grid[1]), np.zeros(grid, np.float32)
    for band in [pixels] if pixels.ndim == 2 else cv2.split(pixels):
        small = resized(band, shape)
        ground = resized(cv2.medianBlur(resized(small, (32, 32)), 21).astype(np.float32), shape)
        total = np.maximum(total, resized(np.abs(small - ground), grid))
    return total


def _smoothed(grid: NDArray, deviation: float, border: int = cv2.BORDER_REFLECT) -> NDArray:
    return cv2.GaussianBlur(grid, (0, 0), deviation, borderType=border)


FLAWS, CELL_PLACES, NETWORK, SUBJECT = "flaws", "cell-places", "network", "subject"
LIKENESSES = {
    "fine-texture": Likeness(partial(_in_tiles, 1), 16, smoothing=2.5),
    "texture": Likeness(partial(_in_tiles, 2), 64),
    "fine-places": Likeness(partial(_in_overview, 2, 2), 128, 8),
    "places": Likeness(partial(_in_overview, 4, 1), 128, 8),
    "coarse-places": Likeness(partial(_in_overview, 8, 1), 128, 8),
    CELL_PLACES: Likeness(_as_cells, 128, 25, smoothing=0.8),
    NETWORK: Likeness(_by_network, 32, 1, smoothing=0.8),
}
EXPERTS: dict[str, Expert] = {FLAWS: Flaws(), SUBJECT: Subject(), **LIKENESSES}

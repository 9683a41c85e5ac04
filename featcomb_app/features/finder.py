"""A finder makes a map of evidence for an image, and says where it peaks."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.alignment import OUTLINE, Box, alignment
from extractors.arrays import Floats, Pixels
from extractors.cells import CELL, resized
from extractors.local_views import whole_cells
from featcomb_app.features.experts import EXPERTS, NETWORK, Arrays, Patches, Sight
from featcomb_app.learning.maps.choosing import soft_average

#: However large a frame is, a flaw ten pixels wide keeps three.
_LEAST_SCALE = 1 / 3
_MOST_PIXELS = 6_000_000
_SHORTEST_SIDE = 96
LONGEST_SIDE = 4096


@dataclass(frozen=True)
class FinderSettings:
    experts: tuple[str, ...]
    #: Larger images are shrunk towards this shorter side.
    side: int
    #: 1 for gray.
    channels: int = 1
    #: The side, in the finder's pixels, of the window that suits a close look.
    window: int = 80
    #: Where the part lies once it is aligned, if it is.
    box: Box | None = None

    def shape_for(self, height: int, width: int) -> tuple[int, int]:
        shorter = min(height, width)
        scale = max(min(1, self.side / shorter), _LEAST_SCALE, _SHORTEST_SIDE / shorter)
        return whole_cells(height, width, min(scale, (_MOST_PIXELS / height / width) ** 0.5))


class Look(NamedTuple):
    #: Evidence for cells that cover the image evenly, on one scale for all images.
    map: Floats
    score: float
    #: Shares of the sides: down, then across.
    peak: tuple[float, float]


@dataclass(frozen=True)
class Finder:
    """An expert's arrays are named `expert.name`; a `scale` has a map's offset and divisor."""

    settings: FinderSettings
    arrays: dict[str, NDArray]

    @property
    def needs_network(self) -> bool:
        return NETWORK in self.settings.experts

    def shape_for(self, height: int, width: int) -> tuple[int, int]:
        """The height and width at which `look` wants an image of this size."""
        return self.settings.shape_for(height, width)

    def look(self, pixels: Pixels, patches: Patches | None = None) -> Look:
        """`pixels` are `(H, W)` or `(H, W, C)`. `patches` is for a finder that `needs_network`."""
        pixels = resized(pixels, whole_cells(*pixels.shape[:2]))
        seen, motion = self.aligned(pixels)
        sight, maps = Sight(seen, self.settings.channels, patches), []
        for name in self.settings.experts:
            own = self._arrays_of(name)
            maps.append((EXPERTS[name].evidence(sight, own) - own["scale"][0]) / own["scale"][1])
        offset, divisor = self.arrays["scale"]
        evidence: NDArray = (soft_average(np.array(maps, np.float32)) - offset) / divisor
        score, point = float(evidence.max()), _peak(evidence, sight.planes[0])
        height, width = pixels.shape[:2]
        if motion is not None:
            point = cv2.invertAffineTransform(motion) @ (*point, 1)
            middle = np.full(2, (CELL - 1) / 2)
            in_cells = np.column_stack([motion[:, :2], (motion @ (*middle, 1) - middle) / CELL])
            flags, grid = cv2.INTER_LINEAR + cv2.WARP_INVERSE_MAP, (width // CELL, height // CELL)
            evidence = cv2.warpAffine(
                evidence, in_cells, grid, flags=flags, borderValue=min(0, float(evidence.min()))
            )
        across, down = ((point + 0.5) / (width, height)).clip(0, 1).tolist()
        return Look(evidence, score, (down, across))

    def aligned(self, pixels: Pixels) -> tuple[NDArray, NDArray | None]:
        """What the experts see, and the affine matrix that made it, if any."""
        if (box := self.settings.box) is None:
            return pixels, None
        # A frame far longer than those of training must not ask for a box of its length squared.
        side = min(max(pixels.shape[:2]), 4 * min(pixels.shape[:2]))
        motion, size = alignment(pixels, self.arrays["outline"], box), whole_cells(box[2], box[3], side)
        bands = [
            cv2.warpAffine(band, motion, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            for band in cv2.split(pixels)
        ]
        return cv2.merge(bands), motion

    def check(self) -> None:
        """Raises ValueError unless the settings and the arrays hang together."""
        settings = self.settings
        if not (
            0 < len(settings.experts) == len(EXPERTS.keys() & settings.experts)
            and 1 <= settings.channels <= 16
            and all(CELL <= side <= LONGEST_SIDE for side in (settings.side, settings.window))
            and (settings.box is None or (np.all(np.abs(settings.box) <= 2.5) and min(settings.box[2:]) > 0))
        ):
            raise ValueError("the finder's settings are out of range")
        wanted: dict[str, tuple[int, ...]] = {"scale": (2,)} | ({"outline": OUTLINE} if settings.box else {})
        for name in settings.experts:
            try:
                shapes = EXPERTS[name].shapes(settings.channels, self._arrays_of(name)) | {"scale": (2,)}
            except KeyError as error:
                raise ValueError(f"the finder lacks {name}.{error.args[0]}") from error
            wanted |= {f"{name}.{key}": shape for key, shape in shapes.items()}
        if wanted != {key: array.shape for key, array in self.arrays.items()}:
            raise ValueError("the finder's arrays are not those of its experts")
        if not all(
            one.dtype == np.float32 and (np.abs(one) < 1e6).all() for one in self.arrays.values()
        ) or any(one[1] < 1e-6 for key, one in self.arrays.items() if key.endswith("scale")):
            raise ValueError("the finder's values are out of range")

    def _arrays_of(self, expert: str) -> Arrays:
        named = ((key.partition("."), array) for key, array in self.arrays.items())
        return {name: array for (owner, _, name), array in named if owner == expert}


def _peak(evidence: Floats, intensity: Floats) -> NDArray:
    """X and Y of the pixel that stands out most in the strongest cell: a crack is thinner than a cell."""
    row, column = (CELL * int(one) for one in np.unravel_index(evidence.argmax(), evidence.shape))
    top, left = max(0, row - CELL), max(0, column - CELL)
    around = intensity[top : row + 2 * CELL, left : column + 2 * CELL]
    contrast = np.abs(cv2.blur(around, (3, 3)) - np.median(around))[row - top :, column - left :][
        :CELL, :CELL
    ]
    down, across = np.unravel_index(contrast.argmax(), contrast.shape)
    return np.array([column + across, row + down], float)

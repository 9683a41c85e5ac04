"""An ensemble averages its members' anomaly scores into one heatmap, and finds the peak."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Pixels
from featcomb_app.features.config import Patches
from featcomb_app.inspection.alignment import OUTLINE, Box, alignment
from featcomb_app.inspection.cells import CELL, resized
from featcomb_app.inspection.member_selection import soft_average
from featcomb_app.inspection.members import MEMBERS, NETWORK, Arrays, ImageViews
from featcomb_app.inspection.patches import whole_cells

#: However large a frame is, a defect ten pixels wide keeps three.
_LEAST_SCALE = 1 / 3
_MOST_PIXELS = 6_000_000
_SHORTEST_SIDE = 96
LONGEST_SIDE = 4096


class EnsembleSettings(msgspec.Struct, frozen=True):
    members: tuple[str, ...] = msgspec.field(name="experts")
    #: Larger images are shrunk towards this shorter side.
    side: int
    #: 1 for gray.
    channels: int = 1
    #: The side, in those pixels, of the region of interest.
    window: int = 80
    #: Where the part lies once it is aligned, if it is.
    box: Box | None = None

    def shape_for(self, height: int, width: int) -> tuple[int, int]:
        """The height and width at which an image of this size is inspected."""
        shorter = min(height, width)
        scale = max(min(1, self.side / shorter), _LEAST_SCALE, _SHORTEST_SIDE / shorter)
        return whole_cells(height, width, min(scale, (_MOST_PIXELS / height / width) ** 0.5))


class Peak(NamedTuple):
    score: float
    #: In shares of the sides of an image that was inspected at ``shape``.
    down: float
    across: float
    shape: tuple[int, int]


class Localisation(NamedTuple):
    #: Anomaly scores for cells that cover the image evenly, on one scale for all images.
    scores: Floats
    peak: Peak


@dataclass(frozen=True)
class Ensemble:
    """A member's arrays are named `member.name`. A `scale` holds the offset and divisor of its scores."""

    settings: EnsembleSettings
    arrays: dict[str, NDArray]

    @classmethod
    def of(cls, settings: EnsembleSettings, members: Mapping[str, Arrays], **others: NDArray) -> "Ensemble":
        """Scores for which no scale is given are left as they are."""
        unscaled = {"scale": np.array([0, 1])}
        arrays = unscaled | others
        for member, own in members.items():
            arrays |= {f"{member}.{name}": array for name, array in {**unscaled, **own}.items()}
        return cls(settings, {key: np.array(array, np.float32, order="C") for key, array in arrays.items()})

    @property
    def needs_network(self) -> bool:
        return NETWORK in self.settings.members

    def shape_for(self, height: int, width: int) -> tuple[int, int]:
        return self.settings.shape_for(height, width)

    def locate(self, pixels: Pixels, patches: Patches | None = None) -> Localisation:
        """`pixels` are `(H, W)` or `(H, W, C)`. `patches` is for an ensemble that `needs_network`."""
        shape = pixels.shape[0], pixels.shape[1]
        pixels = resized(pixels, whole_cells(*shape))
        seen, motion = self.aligned(pixels)
        views, heatmaps = ImageViews(seen, self.settings.channels, patches), []
        for name in self.settings.members:
            own = self._arrays_of(name)
            heatmaps.append((MEMBERS[name].scores(views, own) - own["scale"][0]) / own["scale"][1])
        offset, divisor = self.arrays["scale"]
        scores: NDArray = (soft_average(np.array(heatmaps, np.float32)) - offset) / divisor
        score, point = float(scores.max()), _peak(scores, views.planes[0])
        height, width = pixels.shape[:2]
        if motion is not None:
            point = cv2.invertAffineTransform(motion) @ (*point, 1)
            middle = np.full(2, (CELL - 1) / 2)
            in_cells = np.column_stack([motion[:, :2], (motion @ (*middle, 1) - middle) / CELL])
            flags, grid = cv2.INTER_LINEAR + cv2.WARP_INVERSE_MAP, (width // CELL, height // CELL)
            scores = cv2.warpAffine(
                scores, in_cells, grid, flags=flags, borderValue=min(0, float(scores.min()))
            )
        across, down = ((point + 0.5) / (width, height)).clip(0, 1).tolist()
        return Localisation(scores, Peak(score, down, across, shape))

    def aligned(self, pixels: Pixels) -> tuple[NDArray, NDArray | None]:
        """What the members see, and the affine matrix that made it, if any."""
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
            0 < len(settings.members) == len(MEMBERS.keys() & settings.members)
            and 1 <= settings.channels <= 16
            and all(CELL <= side <= LONGEST_SIDE for side in (settings.side, settings.window))
            and (settings.box is None or (np.all(np.abs(settings.box) <= 2.5) and min(settings.box[2:]) > 0))
        ):
            raise ValueError("the localiser's settings are out of range")
        wanted: dict[str, tuple[int, ...]] = {"scale": (2,)} | ({"outline": OUTLINE} if settings.box else {})
        for name in settings.members:
            try:
                shapes = MEMBERS[name].shapes(settings.channels, self._arrays_of(name)) | {"scale": (2,)}
            except KeyError as error:
                raise ValueError(f"the localiser lacks {name}.{error.args[0]}") from error
            wanted |= {f"{name}.{key}": shape for key, shape in shapes.items()}
        if wanted != {key: array.shape for key, array in self.arrays.items()}:
            raise ValueError("the localiser's arrays are not those of its members")
        are_modest = all(
            one.dtype == np.float32 and (np.abs(one) < 1e6).all() for one in self.arrays.values()
        )
        if not are_modest or any(one[1] < 1e-6 for key, one in self.arrays.items() if key.endswith("scale")):
            raise ValueError("the localiser's values are out of range")

    def _arrays_of(self, member: str) -> Arrays:
        named = ((key.partition("."), array) for key, array in self.arrays.items())
        return {name: array for (owner, _, name), array in named if owner == member}


def _peak(scores: Floats, intensity: Floats) -> NDArray:
    """X and Y of the pixel that stands out most in the strongest cell: a crack is thinner than a cell."""
    row, column = (CELL * int(one) for one in np.unravel_index(scores.argmax(), scores.shape))
    top, left = max(0, row - CELL), max(0, column - CELL)
    around = intensity[top : row + 2 * CELL, left : column + 2 * CELL]
    contrast = np.abs(cv2.blur(around, (3, 3)) - np.median(around))
    contrast = contrast[row - top :, column - left :][:CELL, :CELL]
    down, across = np.unravel_index(contrast.argmax(), contrast.shape)
    return np.array([column + across, row + down], float)

"""A heatmap, laid on the upright original: its regions, and its picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from extractors.arrays import Floats, Pixels
from featcomb_app.images.view import Crop
from featcomb_app.inspection.ensemble import Localisation
from featcomb_app.inspection.localiser import ScoreScale
from featcomb_app.tasks.prediction import Region

MOST_REGIONS = 20
#: A region's box holds the cells that lie within this share of its peak's height.
CORE = 0.3


@dataclass(frozen=True, eq=False)
class Heatmap:
    #: Strengths from 0 to 1, for cells that cover ``area`` evenly. From a half up, a place stands out.
    cells: Floats
    area: Crop
    #: The height and width of the upright original, and the X and Y of the peak in it.
    size: tuple[int, int]
    peak: tuple[int, int]

    def picture(self, shape: tuple[int, int] | None = None) -> Pixels:
        """Gray, at the original's size or at ``shape``. What lies outside the model's crop is black."""
        shape = shape or self.size
        x, y, width, height = (
            round(value * shape[1 - at % 2] / self.size[1 - at % 2]) for at, value in enumerate(self.area)
        )
        picture = np.zeros(shape, np.uint8)
        if (place := picture[y : y + height, x : x + width]).size:
            place[:] = cv2.resize(
                np.rint(255 * self.cells).astype(np.uint8), place.shape[::-1], interpolation=cv2.INTER_LINEAR
            )
        return picture


def laid_out(
    found: Localisation, scale: ScoreScale, area: Crop, size: tuple[int, int]
) -> tuple[Heatmap, list[Region]]:
    """The strongest region is always given, and after it any other that stands out."""
    x, y, width, height = area
    scores, usual = found.scores, float(np.median(found.scores))
    lowest = min(max(scale.level, usual), (usual + float(scores.max())) / 2)
    count, numbers = cv2.connectedComponents((scores >= lowest).astype(np.uint8))
    peaks = np.full(count, -np.inf)
    np.maximum.at(peaks, numbers.astype(np.intp), np.where(numbers > 0, scores, -np.inf))
    regions: list[Region] = []
    for number in np.argsort(-peaks, kind="stable")[: min(count - 1, MOST_REGIONS)]:
        if regions and peaks[number] < scale.level:
            break
        core = (numbers == number) & (scores >= peaks[number] - CORE * max(peaks[number] - usual, 0))
        column, row, columns, rows = cv2.boundingRect(core.astype(np.uint8))
        left, across = _in_pixels(column, columns, scores.shape[1], width)
        top, down = _in_pixels(row, rows, scores.shape[0], height)
        regions.append(Region((x + left, y + top, across, down), float(scale.strength(peaks[number]))))
    peak_x = x + min(int(found.peak.across * width), width - 1)
    peak_y = y + min(int(found.peak.down * height), height - 1)
    return Heatmap(scale.strength(scores).astype(np.float32), area, size, (peak_x, peak_y)), regions


def _in_pixels(first: int, count: int, cells: int, pixels: int) -> tuple[int, int]:
    """The start and length of a run of cells, along a side of so many cells and pixels."""
    start = first * pixels // cells
    return start, max((first + count) * pixels // cells - start, 1)

"""A map of evidence, laid on the upright original: its regions, and its picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from extractors.arrays import Floats, Pixels
from featcomb_app.features.finder import Look
from featcomb_app.features.inspector import MapScale
from featcomb_app.images.view import Crop
from featcomb_app.model.prediction import Region

MOST_REGIONS = 20
#: A region's box holds the cells that lie within this share of its peak's height.
CORE = 0.3


@dataclass(frozen=True, eq=False)
class EvidenceMap:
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
    look: Look, scale: MapScale, area: Crop, size: tuple[int, int]
) -> tuple[EvidenceMap, list[Region]]:
    """The strongest region is always given, and after it any other that stands out."""
    x, y, width, height = area
    evidence, usual = look.map, float(np.median(look.map))
    lowest = min(max(scale.level, usual), (usual + float(evidence.max())) / 2)
    count, numbers = cv2.connectedComponents((evidence >= lowest).astype(np.uint8))
    peaks = np.full(count, -np.inf)
    np.maximum.at(peaks, numbers.astype(np.intp), np.where(numbers > 0, evidence, -np.inf))
    regions: list[Region] = []
    for number in np.argsort(-peaks, kind="stable")[: min(count - 1, MOST_REGIONS)]:
        if regions and peaks[number] < scale.level:
            break
        core = (numbers == number) & (evidence >= peaks[number] - CORE * max(peaks[number] - usual, 0))
        column, row, columns, rows = cv2.boundingRect(core.astype(np.uint8))
        left, right = (
            min(edge * width // evidence.shape[1], width - 1 + last)
            for last, edge in enumerate((column, column + columns))
        )
        top, bottom = (
            min(edge * height // evidence.shape[0], height - 1 + last)
            for last, edge in enumerate((row, row + rows))
        )
        box = x + left, y + top, max(right - left, 1), max(bottom - top, 1)
        regions.append(Region(box, float(scale.strength(peaks[number]))))
    peak = x + min(int(look.peak[1] * width), width - 1), y + min(int(look.peak[0] * height), height - 1)
    return EvidenceMap(scale.strength(evidence).astype(np.float32), area, size, peak), regions

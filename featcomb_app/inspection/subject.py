"""Localising the subject, where each image holds one small one on a plain background."""

import numpy as np

from extractors.arrays import Pixels
from featcomb_app.inspection.cells import CELL
from featcomb_app.inspection.ensemble import LONGEST_SIDE, Ensemble, EnsembleSettings
from featcomb_app.inspection.members import SUBJECT, prominence
from featcomb_app.inspection.patches import whole_cells
from featcomb_app.inspection.training_images import EnsembleFit, InspectionImages

_TRIED, _EXCEPTIONS = 12, 2
_SIDE = 256
#: The most that a small subject spans, as a share of the frame's mean side.
_SMALL = 0.35


def find_subject(images: InspectionImages) -> EnsembleFit | None:
    """None, unless nearly all of a few sampled images are like that. Labels are not used."""
    spans, exceptions, shapes = [], 0, []

    def small_shape(height: int, width: int) -> tuple[int, int]:
        shapes.append((height, width))
        return whole_cells(height, width, _SIDE / (height * width) ** 0.5)

    for row in images.sample(_TRIED, np.ones(len(images.groups), bool)):
        if (span := _span(images.load(row, small_shape))) is not None:
            spans.append(span * np.prod(shapes[-1]) ** 0.5)
        elif (exceptions := exceptions + 1) > min(_EXCEPTIONS, len(images.groups) // 6):
            return None
    # The window holds the larger subjects with room to spare, in about 128 pixels if the images have them.
    window, shape = 1.5 * np.percentile(spans, 80), np.median(shapes, axis=0)
    side = int(np.clip(shape.min() * min(1, 128 / window), _SIDE, LONGEST_SIDE))
    window *= EnsembleSettings((), side).shape_for(*shape)[0] / shape[0]
    settings = EnsembleSettings((SUBJECT,), side, window=int(np.clip(window, 32, LONGEST_SIDE)))
    ensemble = Ensemble.of(settings, {SUBJECT: {"side": np.array([window / 1.5 / CELL])}})
    return images.scored_by([ensemble], np.zeros(len(images.groups), np.intp))


def _span(pixels: Pixels) -> float | None:
    """The share of the mean side that the subject spans, if there is a small one."""
    contrast = prominence(pixels, (pixels.shape[0] // 4, pixels.shape[1] // 4))
    ground, most = np.percentile(contrast, 75), contrast.max()
    if most < 6 * (ground + 1):
        return None
    # A few specks of dust apart from the subject are passed over.
    low, high = np.percentile(np.argwhere(contrast > ground + (most - ground) / 4), [4, 96], axis=0)
    span = (high - low + 2).max() / contrast.size**0.5
    return span if span <= _SMALL else None

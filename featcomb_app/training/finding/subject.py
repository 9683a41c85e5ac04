"""Noticing that each image holds one small subject on a plain ground."""

import numpy as np

from extractors.arrays import Pixels
from extractors.cells import CELL
from extractors.local_views import whole_cells
from featcomb_app.features.experts import SUBJECT, prominence
from featcomb_app.features.finder import LONGEST_SIDE, FinderSettings
from featcomb_app.training.finding.photos import Finding, Photos, finder_of

_TRIED, _EXCEPTIONS = 12, 2
_GLANCE = 256
#: The most that a small subject spans, as a share of the frame's mean side.
_SMALL = 0.35


def find_subject(photos: Photos) -> Finding | None:
    """None, from a few images, unless nearly all are like that. Nothing is learnt from labels."""
    spans, exceptions, shapes = [], 0, []

    def glance(height: int, width: int) -> tuple[int, int]:
        shapes.append((height, width))
        return whole_cells(height, width, _GLANCE / (height * width) ** 0.5)

    for row in photos.sample(_TRIED, np.ones(len(photos.groups), bool)):
        if (span := _span(photos.load(row, glance))) is not None:
            spans.append(span * np.prod(shapes[-1]) ** 0.5)
        elif (exceptions := exceptions + 1) > min(_EXCEPTIONS, len(photos.groups) // 6):
            return None
    # The window holds the larger subjects with room to spare, in about 128 pixels if the images have them.
    window, shape = 1.5 * np.percentile(spans, 80), np.median(shapes, axis=0)
    side = int(np.clip(shape.min() * min(1, 128 / window), _GLANCE, LONGEST_SIDE))
    window *= FinderSettings((), side).shape_for(*shape)[0] / shape[0]
    settings = FinderSettings((SUBJECT,), side, window=int(np.clip(window, 32, LONGEST_SIDE)))
    finder = finder_of(settings, {SUBJECT: {"side": np.array([window / 1.5 / CELL])}})
    return photos.finding([finder], np.zeros(len(photos.groups), np.intp))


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

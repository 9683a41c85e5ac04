"""How well good images are told from bad, and how well the maps show where."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np

from featcomb_app.datasets.examples import Example
from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.mask import read_mask
from featcomb_app.learning.groups import first_alike
from featcomb_app.learning.targets.operating_point import Scored, area_under_curve
from featcomb_app.model.prediction import Prediction
from featcomb_app.model.summary import TrainingSummary

logger = logging.getLogger(__name__)

#: A peak this many pixels from a mask is on the defect: the mask of a crack is hardly wider than one.
PEAK_TOLERANCE = 4


def inspection_figures(
    answered: list[tuple[Example, Prediction]], groups: Iterable[int], summary: TrainingSummary
) -> dict[str, Any]:
    if summary.inspection is None:
        return {}
    is_bad = np.array([example.label != summary.good_label for example, _ in answered])
    scored = Scored(np.array([one.score for _, one in answered]), is_bad, first_alike(groups))
    is_rejected = np.array([one.label != summary.good_label for _, one in answered])
    return {
        "good": summary.good_label,
        "auroc": scored.auroc(),
        "operating_point": scored.at(summary.inspection.bar or 0.0, is_rejected),
        "tradeoffs": scored.tradeoffs(),
        **_map_figures(answered, is_bad),
    }


def _map_figures(answered: list[tuple[Example, Prediction]], is_bad: np.ndarray) -> dict[str, float]:
    """Over every pixel of the good images, and of the bad ones that have a mask."""
    counts, hits = np.zeros((2, 256)), []
    if not any(example.mask is not None and one.evidence for example, one in answered):
        return {}
    for (example, one), bad in zip(answered, is_bad, strict=True):
        if one.evidence is None or (bad and example.mask is None):
            continue
        picture = one.evidence.picture()
        try:
            size = one.evidence.size
            mask = (
                read_mask(example.mask, size, None, size)
                if bad and example.mask is not None
                else np.zeros(size, bool)
            )
        except UnreadableImageError as error:
            logger.warning("The mask of %s is not used: %s", example, error)
            continue
        counts += [np.bincount(picture[side], minlength=256) for side in (~mask, mask)]
        if mask.any():
            left, top = (max(0, place - PEAK_TOLERANCE) for place in one.evidence.peak)
            hits.append(
                mask[
                    top : one.evidence.peak[1] + PEAK_TOLERANCE + 1,
                    left : one.evidence.peak[0] + PEAK_TOLERANCE + 1,
                ].any()
            )
    if not counts.sum(axis=1).all():
        return {}
    return {"pixel_auroc": area_under_curve(*counts), "peak_on_defect": float(np.mean(hits))}

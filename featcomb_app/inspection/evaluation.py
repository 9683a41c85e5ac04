"""How well new good and bad images are told apart, and how well the heatmaps show where the defect is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.datasets.examples import Example
from featcomb_app.inspection.thresholds import ScoredImages, area_under_curve
from featcomb_app.inspection.training_images import mask_of
from featcomb_app.tasks.prediction import Prediction

#: A peak this many pixels from a mask is on the defect: the mask of a crack is hardly wider than one.
PEAK_TOLERANCE = 4


def inspection_figures(
    examples: list[Example], predictions: list[Prediction], groups: Indices, good: str, threshold: float
) -> dict[str, Any]:
    is_bad = np.array([example.label != good for example in examples])
    scored = ScoredImages(np.array([one.score for one in predictions]), is_bad, groups)
    is_rejected = np.array([one.label != good for one in predictions])
    return {
        "good": good,
        "auroc": scored.auroc(),
        "operating_point": scored.at(threshold, is_rejected),
        "tradeoffs": scored.tradeoffs(),
        **_heatmap_figures(examples, predictions, is_bad),
    }


def _heatmap_figures(
    examples: list[Example], predictions: list[Prediction], is_bad: NDArray
) -> dict[str, float]:
    """Over every pixel of the good images, and of the bad ones that have a mask."""
    if all(example.mask is None for example in examples):
        return {}
    counts, hits = np.zeros((2, 256)), []
    for example, prediction, bad in zip(examples, predictions, is_bad, strict=True):
        if (heatmap := prediction.heatmap) is None:
            continue
        if (mask := mask_of(example, None, heatmap.size) if bad else np.zeros(heatmap.size, bool)) is None:
            continue
        picture = heatmap.picture()
        counts += [np.bincount(picture[side], minlength=256) for side in (~mask, mask)]
        if mask.any():
            across, down = (
                slice(max(0, at - PEAK_TOLERANCE), at + PEAK_TOLERANCE + 1) for at in heatmap.peak
            )
            hits.append(mask[down, across].any())
    if not counts.sum(axis=1).all():
        return {}
    return {"pixel_auroc": area_under_curve(*counts), "peak_on_defect": float(np.mean(hits))}

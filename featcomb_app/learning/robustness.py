"""Which augmentations the labels depend on, and how far each kind lowers the held-out accuracy."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.selection.closed_form import starting_weights
from featcomb_app.learning.selection.iac import average
from featcomb_app.learning.solvers.least_squares import LeastSquares
from featcomb_app.learning.targets.target import Target

#: For each kind of augmentation, which rows have it.
Kinds = Mapping[str, NDArray[np.bool_]]

#: Copies that raise the images' own loss by this factor teach something false.
HARM = 1.25
#: So do those that stay this far behind their images, although others like them are learned.
CONFUSION = 0.2
#: With fewer copies than this, a kind's figure says little.
FEWEST_COPIES = 4
#: A model is sensitive to a kind that costs this much accuracy, or on few copies more than chance would.
SENSITIVE_DROP = 0.05
_RIDGE = 0.1


def harmful_kinds(kernels: Floats, target: Target, kinds: Kinds) -> list[str]:
    """Those that must not be learned from, such as blur where the classes differ in sharpness."""
    if not kinds or not target.scorable.any():
        return []
    originals, images = target.originals, target.subset(target.originals)
    kernel = average(kernels, starting_weights(kernels, target))

    def trial(dropped: list[str]) -> tuple[float, Floats]:
        mask = rows_without(kinds, dropped, len(target))
        scores = LeastSquares(kernel.copy(), target, _RIDGE, mask).debiased_scores
        return images.score(scores[originals]).loss + target.loss_floor, scores

    bearable, dropped = HARM * trial(list(kinds))[0], list[str]()
    while left := [kind for kind in kinds if kind not in dropped]:
        loss, scores = trial(dropped)
        measured = _drops(scores, target, kinds, dropped)
        drops = {kind: drop for kind, (drop, _) in measured.items() if kind in left}
        if drops and max(drops.values()) > CONFUSION:
            dropped.append(max(drops, key=drops.__getitem__))
        elif loss > bearable:
            dropped.append(min(left, key=lambda kind: trial([*dropped, kind])[0]))
        else:
            break
    return dropped


def accuracy_drops(
    kernel: Floats, target: Target, ridge: float, kinds: Kinds, harmful: list[str], unmeasured: list[str]
) -> dict[str, tuple[float, int]]:
    """How far each kind's held-out accuracy lies below that of its copies' images, and on how many copies."""
    if not kinds or not target.scorable.any():
        return {}
    scores = LeastSquares(kernel, target, ridge, rows_without(kinds, harmful, len(target))).debiased_scores
    drops = _drops(scores, target, kinds, harmful + unmeasured)
    return {kind: drop for kind, drop in drops.items() if kind not in unmeasured}


def is_sensitive(drop: float, copies: int) -> bool:
    return bool(drop > max(SENSITIVE_DROP, 0.7 / copies**0.5))


def rows_without(kinds: Kinds, dropped: list[str], count: int) -> NDArray[np.bool_]:
    return ~np.any([np.zeros(count, bool), *(kinds[kind] for kind in dropped)], axis=0)


def _drops(scores: Floats, target: Target, kinds: Kinds, dropped: list[str]) -> dict[str, tuple[float, int]]:
    originals, no_similarities = target.originals, np.zeros((len(target), 1), np.float32)
    calibration = target.calibrate(originals, scores[originals], no_similarities[originals])
    calibrated = calibration(scores, no_similarities)
    own = originals[np.searchsorted(target.image_of[originals], target.image_of)]
    drops = {}
    for kind, has_kind in kinds.items():
        # A harmful kind would be charged to any other that shares a copy with it.
        unmixed = rows_without(kinds, [other for other in dropped if other != kind], len(target))
        if len(rows := np.flatnonzero(has_kind & unmixed & target.scorable)) >= FEWEST_COPIES:
            drop = target.accuracy(rows, calibrated[own[rows]]) - target.accuracy(rows, calibrated[rows])
            drops[kind] = drop, len(rows)
    return drops

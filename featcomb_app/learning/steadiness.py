"""Which kinds of drift the labels depend on, and how far each kind lowers the held-out figure."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.learning.selection.closed_form import starting_weights
from featcomb_app.learning.selection.iac import average
from featcomb_app.learning.solvers.least_squares import LeastSquares
from featcomb_app.learning.targets.target import Target

Marks = NDArray[np.bool_]

#: Copies that raise the images' own loss by this factor teach something false.
HARM = 1.25
#: So do those that stay this far behind their images, although others like them are learned.
CONFUSION = 0.2
#: With fewer copies than this, a kind's figure says little.
FEWEST_COPIES = 4
_RIDGE = 0.1


def kinds_that_matter(kernels: Floats, target: Target, kinds: Mapping[str, Marks]) -> list[str]:
    """Those whose copies must not be learned from, as blurred ones where focus is what the classes
    differ in.
    """
    if not kinds or not target.judged.any():
        return []
    originals, images = target.originals, target.part(target.originals)
    kernel = average(kernels, starting_weights(kernels, target))

    def trial(dropped: list[str]) -> tuple[float, Floats]:
        scores = LeastSquares(kernel.copy(), target, _RIDGE, without(kinds, dropped, len(target))).fair_scores
        return images.judge(scores[originals]).loss + target.loss_floor, scores

    bearable, dropped = HARM * trial(list(kinds))[0], list[str]()
    while left := [kind for kind in kinds if kind not in dropped]:
        loss, scores = trial(dropped)
        falls = {
            kind: fall for kind, (fall, _) in _falls(scores, target, kinds, dropped).items() if kind in left
        }
        if falls and max(falls.values()) > CONFUSION:
            dropped.append(max(falls, key=falls.__getitem__))
        elif loss > bearable:
            dropped.append(min(left, key=lambda kind: trial([*dropped, kind])[0]))
        else:
            break
    return dropped


def falls_under_drift(
    kernel: Floats,
    target: Target,
    ridge: float,
    kinds: Mapping[str, Marks],
    dropped: list[str],
    aside: list[str],
) -> dict[str, tuple[float, int]]:
    """How far each kind's held-out figure lies below that of its copies' own images, and on how many copies.

    Copies of the kinds that are set ``aside`` are learned from, but not measured.
    """
    if not kinds or not target.judged.any():
        return {}
    scores = LeastSquares(kernel, target, ridge, without(kinds, dropped, len(target))).fair_scores
    falls = _falls(scores, target, kinds, dropped + aside)
    return {kind: fall for kind, fall in falls.items() if kind not in aside}


def without(kinds: Mapping[str, Marks], dropped: list[str], count: int) -> Marks:
    return ~np.any([np.zeros(count, bool), *(kinds[kind] for kind in dropped)], axis=0)


def _falls(
    scores: Floats, target: Target, kinds: Mapping[str, Marks], dropped: list[str]
) -> dict[str, tuple[float, int]]:
    originals, alike = target.originals, np.zeros((len(target), 1), np.float32)
    calibrated = target.calibrate(originals, scores[originals], alike[originals])(scores, alike)
    own = originals[np.searchsorted(target.shown[originals], target.shown)]
    falls = {}
    for kind, marks in kinds.items():
        # A kind that matters would be charged to any other that shares a copy with it.
        unmixed = without(kinds, [other for other in dropped if other != kind], len(target))
        if len(rows := np.flatnonzero(marks & unmixed & target.judged)) >= FEWEST_COPIES:
            fall = target.accuracy(rows, calibrated[own[rows]]) - target.accuracy(rows, calibrated[rows])
            falls[kind] = fall, len(rows)
    return falls

"""How much of a whole folder is probably right. The labelled images can't tell: they are the hard ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featcomb_app.datasets.examples import Label
from featcomb_app.labelling.teaching.choosing import random_checks
from featcomb_app.labelling.teaching.guesses import Guesses

FEWEST_LABELS = 20
#: The calibrated confidences are trusted as far as this many random checks.
TRUST = 600
#: Standard errors: of the 90% interval, and beyond which the checks overrule the confidences.
REACH, SURPRISE = 1.645, 2.5


@dataclass(frozen=True)
class RightShare:
    """Of the person's labels and the guesses together. For a number, ``error`` is given instead."""

    checks: int
    share: float | None = None
    low: float | None = None
    high: float | None = None
    #: The mean absolute error of a guess.
    error: float | None = None


def right_share(
    guesses: Guesses, labels: Mapping[int, Label], counted: NDArray[np.bool_]
) -> RightShare | None:
    """``counted`` are the images of the folder that are neither left out nor unreadable."""
    known = {row: label for row, label in labels.items() if guesses.exists[row]}
    is_guessed = counted.copy()
    is_guessed[list(labels)] = False
    doubts = guesses.doubt[is_guessed & guesses.exists].astype(np.float64)
    if len(known) < FEWEST_LABELS or not len(doubts):
        return None
    checks = random_checks(known, counted)
    if guesses.task == "number":
        rows, widths = list(known), guesses.doubt[list(known)]
        misses = np.abs(np.array(list(known.values())) - guesses.calibrated[rows, 0])
        return RightShare(len(checks), error=float(misses.mean() * doubts.mean() / (widths.mean() or 1)))

    wrong, overruled = doubts.mean(), 0.0
    if checks:
        expected = guesses.doubt[checks].clip(0.01, 0.99)
        surplus = float((~guesses.against({row: known[row] for row in checks})[0]).sum() - expected.sum())
        by_chance = SURPRISE * math.sqrt((expected * (1 - expected)).sum()) + 0.5
        overruled = max(abs(surplus) - by_chance, 0) / len(checks)
        wrong += math.copysign(max(abs(surplus) / (len(checks) + TRUST), overruled), surplus)
    wrong = min(max(wrong, 0), 1)
    # The calibration is as unsure as a share measured on the labels, and the images add their own luck.
    smoothed = (wrong * len(known) + 1) / (len(known) + 2)
    variance = smoothed * (1 - smoothed) * (1 / len(known) + 1 / is_guessed.sum()) + overruled**2
    shift, part = REACH * math.sqrt(variance), is_guessed.sum() / counted.sum()
    share, low, high = (float(1 - part * min(max(wrong + step, 0), 1)) for step in (0, shift, -shift))
    return RightShare(len(checks), share, low, high)

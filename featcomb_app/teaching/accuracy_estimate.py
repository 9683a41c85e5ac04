"""How much of a whole folder is probably right. The labelled images can't tell: they are the hard ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featcomb_app.tasks.labels import Label
from featcomb_app.teaching.guesses import Guesses
from featcomb_app.teaching.sampling import random_checks

FEWEST_LABELS = 20
#: The calibrated confidences are trusted as far as this many random checks.
TRUST = 600
#: Standard errors: of the 90% interval, and beyond which the checks overrule the confidences.
REACH, SURPRISE = 1.645, 2.5


@dataclass(frozen=True)
class AccuracyEstimate:
    """Of the person's labels and the guesses together. For a number, ``error`` is given instead."""

    checks: int
    share: float | None = None
    low: float | None = None
    high: float | None = None
    #: The mean absolute error of a guess.
    error: float | None = None


def estimate_accuracy(
    guesses: Guesses, labels: Mapping[int, Label], counted: NDArray[np.bool_]
) -> AccuracyEstimate | None:
    """``counted`` are the images of the folder that are neither left out nor unreadable."""
    known = {row: label for row, label in labels.items() if guesses.exists[row]}
    is_guessed = counted.copy()
    is_guessed[list(labels)] = False
    uncertainties = guesses.uncertainty[is_guessed & guesses.exists].astype(np.float64)
    if len(known) < FEWEST_LABELS or not len(uncertainties) or guesses.unseen_share == 1:
        return None
    checks = random_checks(known, counted)
    if not guesses.names:
        rows, widths = list(known), guesses.uncertainty[list(known)]
        misses = np.abs(np.array(list(known.values())) - guesses.calibrated[rows, 0])
        return AccuracyEstimate(
            len(checks), error=float(misses.mean() * uncertainties.mean() / (widths.mean() or 1))
        )

    wrong, overruled = 1 - (1 - guesses.unseen_share) * (1 - uncertainties.mean()), 0.0
    if checks:
        expected = guesses.uncertainty[checks].clip(0.01, 0.99)
        surplus = sum(not guesses.agrees(row, known[row]) for row in checks) - float(expected.sum())
        by_chance = SURPRISE * math.sqrt((expected * (1 - expected)).sum()) + 0.5
        overruled = max(abs(surplus) - by_chance, 0) / len(checks)
        wrong += math.copysign(max(abs(surplus) / (len(checks) + TRUST), overruled), surplus)
    wrong = min(max(wrong, 0), 1)
    # The calibration is as unsure as a share measured on the labels, and the images add their own luck.
    smoothed = (wrong * len(known) + 1) / (len(known) + 2)
    trials = guesses.groups_per_label / (1 / len(known) + 1 / is_guessed.sum())  # A group is one trial.
    variance = smoothed * (1 - smoothed) / trials + overruled**2
    shift, part = REACH * math.sqrt(variance), is_guessed.sum() / counted.sum()
    share, low, high = (float(1 - part * min(max(wrong + step, 0), 1)) for step in (0, shift, -shift))
    return AccuracyEstimate(len(checks), share, low, high)

"""Regression: one number an image, scored by its absolute error, and answered with a 90% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.targets.target import Answer, Calibration, LabelIssue, Performance, Refit, Target

COVERAGE = 0.9
STRATA = 5
#: Whole numbers with at most this span are grades, and no answer lies outside them.
MOST_GRADES = 10
#: Labels are drawn in to this many times the span of the middle 80% beyond it.
FENCE = 1.0
#: A label is wild if its error is this many times the median one, and exceeds the labels' own spread.
WILD = 8
#: The absolute error is rounded off below this, in standard deviations of the labels.
SMOOTHING = 0.05


@dataclass(frozen=True)
class Scale:
    """The scale on which numbers are learned: skew taken out, wild values drawn in, and of unit variance."""

    shape: Literal["plain", "root", "logarithm"]
    #: For the logarithm, the value below which it is nearly linear.
    unit: float
    centre: float = 0.0
    spread: float = 1.0

    def forward(self, values: NDArray) -> NDArray:
        if self.shape != "plain":
            values = np.sqrt(values) if self.shape == "root" else np.log1p(values / self.unit)
        return (values - self.centre) / self.spread

    def backward(self, scores: NDArray) -> NDArray:
        values = scores * self.spread + self.centre
        if self.shape == "plain":
            return values
        return (
            np.maximum(values, 0) ** 2 if self.shape == "root" else np.expm1(values.clip(0, 200)) * self.unit
        )

    @classmethod
    def of(cls, values: NDArray) -> Self:
        """The mildest shape under which the upper tail is not far longer than the lower."""
        unit = float(np.quantile(values[values > 0], 0.1)) if values.max() > 0 else 1.0
        may_bend = values.min() >= 0 and not _are_grades(values)
        for shape in ("plain", "root", "logarithm"):
            shaped = _fenced(cls(shape, unit).forward(values))
            low, middle, high = np.quantile(shaped, [0.1, 0.5, 0.9])
            if not may_bend or high - middle <= 2 * (middle - low):
                break
        return cls(shape, unit, float(shaped.mean()), float(shaped.std()) or 1.0)


class NumberCalibration(Calibration, frozen=True, tag="number"):
    scale: Scale
    #: The straight line that undoes the shrinkage of ridge regression.
    slope: float
    intercept: float
    #: Half the interval is ``exp(widths @ [1, score, similarity])``, with both signals kept to their ranges.
    widths: tuple[float, float, float]
    lowest_signals: tuple[float, float] = msgspec.field(name="lowest_clues")
    highest_signals: tuple[float, float] = msgspec.field(name="highest_clues")
    is_whole: bool
    least: float | None
    most: float | None

    def __call__(self, scores: NDArray, similarities: NDArray) -> NDArray:
        """The value, and the ends of its interval."""
        centres = self.slope * scores[:, 0].astype(np.float64) + self.intercept
        signals = _signals(centres, similarities).clip(self.lowest_signals, self.highest_signals)
        reach = np.exp(np.minimum(self.widths[0] + (signals * self.widths[1:]).sum(axis=1), 20))
        values = self.scale.backward(centres[:, None] + reach[:, None] * [0, -1, 1])
        return values.clip(-np.inf if self.least is None else self.least, self.most)

    def answer(self, calibrated: NDArray, names: Sequence[str], top: int) -> Answer:
        value, low, high = calibrated.tolist()
        if self.is_whole:
            label = round(value)
            return Answer(
                label, low=min(math.ceil(low), label), high=max(math.floor(high), label), value=value
            )
        # Digits far finer than the interval would claim a precision that is not there.
        digits = 2 - math.floor(math.log10(max(high - low, 1e-300)))
        return Answer(round(value, digits), low=round(low, digits), high=round(high, digits), value=value)

    def uncertainty(self, calibrated: NDArray) -> NDArray:
        """As a share of the widest."""
        widths = calibrated[:, 2] - calibrated[:, 1]
        return widths / (widths.max(initial=0) or 1)

    def direction(self, scores: NDArray, calibrated: NDArray) -> NDArray:
        """Standard deviations of the labels, upwards."""
        return np.array([self.slope])

    def fits(self, outputs: int) -> bool:
        return outputs == 1 and self.scale.spread > 0 and self.scale.unit > 0


@dataclass(frozen=True, eq=False)
class NumberTarget(Target):
    scale: Scale
    #: The ends that labels are drawn in to, on that scale, and the values between the strata.
    fences: tuple[float, float]
    edges: NDArray[np.float64]

    loss_floor = 1e-3

    @classmethod
    def of(cls, labels: NDArray, groups: Indices) -> Self:
        scale = Scale.of(labels)
        fenced = _fenced(scale.forward(labels))
        edges = np.unique(np.quantile(labels, np.arange(1, STRATA) / STRATA, method="lower"))
        return cls(labels, groups, scale, (fenced.min(), fenced.max()), edges[edges < labels.max()])

    @cached_property
    def encoded(self) -> Floats:
        return self.scale.forward(self.labels).clip(*self.fences).astype(np.float32)[:, None]

    @cached_property
    def strata(self) -> Indices:
        return np.searchsorted(self.edges, self.labels)

    @property
    def stratum_count(self) -> int:
        return len(self.edges) + 1

    def training_mask(self, refit: Refit) -> NDArray[np.bool_]:
        errors = np.abs(self._errors(refit(self.encoded))[0])
        return (errors <= max(WILD * np.median(errors), 1.0, np.quantile(errors, 0.9)))[:, None]

    def score(self, held_out: NDArray) -> Performance:
        errors, targets = self._errors(held_out)[0], self.encoded[:, 0]
        explained = 1 - self._weights @ errors**2 / (
            self._weights @ (targets - self._weights @ targets) ** 2 + 1e-12
        )
        return Performance(max(0.0, float(explained)), self.loss_and_gradient(held_out)[0])

    def loss_and_gradient(self, held_out: Floats) -> tuple[float, Floats]:
        """The square of the mean absolute error: like a variance, but less swayed by wild labels."""
        errors, slope = self._errors(held_out)
        sizes = np.hypot(errors, SMOOTHING)
        mean = float(self._weights @ sizes)
        return mean**2, (2 * mean * slope * self._weights * errors / sizes).astype(np.float32)[:, None]

    def calibrate(self, rows: Indices, held_out: NDArray, similarities: NDArray) -> NumberCalibration:
        """The interval is a conformal one, on errors divided by the size that two signals predict."""
        scorable = self.scorable[rows]
        targets = self.scale.forward(self.labels[rows])[scorable]
        scores = held_out[scorable, 0].astype(np.float64)
        are_grades = _are_grades(self.labels)
        least = float(self.labels.min()) if are_grades else 0.0 if self.labels.min() >= 0 else None
        bounds = bool((self.labels % 1 == 0).all()), least, float(self.labels.max()) if are_grades else None
        if len(targets) < 3:
            return NumberCalibration(self.scale, 1.0, 0.0, (math.log(3), 0, 0), (0, 0), (0, 0), *bounds)
        slope, intercept = _line(scores, targets.clip(*self.fences), np.ones(len(targets)))
        centres = slope * scores + intercept
        errors, signals = np.abs(centres - targets) + 1e-9, _signals(centres, similarities[scorable])
        spreads = signals.std(axis=0) + 1e-9
        standard = (signals - signals.mean(axis=0)) / spreads
        sizes = np.log(errors + np.median(errors))
        # The ridge keeps a few images from promising a narrow interval by chance.
        pulls = np.linalg.solve(standard.T @ standard + 20 * np.eye(2), standard.T @ sizes) * 1.5 / spreads
        pulls[1] = min(pulls[1], 0)  # An image that is like no other never gets a narrower one.
        # One standard error more, or half of all models would cover less than they say.
        share = COVERAGE + math.sqrt(COVERAGE * (1 - COVERAGE) / len(errors))
        ratios, rank = np.sort(np.log(errors) - signals @ pulls), math.ceil(share * (len(errors) + 1))
        level = ratios[min(rank, len(ratios)) - 1] + math.log(1.5) * (len(ratios) < 10)
        lowest, highest = signals.min(axis=0) - spreads, signals.max(axis=0) + spreads
        widths, *ranges = (tuple(row.tolist()) for row in (np.append(level, pulls), lowest, highest))
        return NumberCalibration(self.scale, slope, intercept, widths, ranges[0], ranges[1], *bounds)

    def accuracy(self, rows: Indices, calibrated: NDArray) -> float:
        errors = self.scale.forward(calibrated[:, 0]) - self.encoded[rows, 0]
        return max(0.0, 1 - float(np.mean(errors**2)))

    def as_scores(self, calibrated: NDArray) -> Floats:
        return np.nan_to_num(super().as_scores(calibrated[:, 0]))

    def label_issues(
        self, calibrated: NDArray, calibration: Calibration, names: Sequence[str], refit: Refit | None
    ) -> list[LabelIssue]:
        """Labels beyond 1.5 times their interval, with the chance of so large an error by Laplace's law."""
        value, low, high = calibrated.T
        reaches = np.abs(self.labels - value) / np.maximum(np.maximum(high - value, value - low), 1e-300)
        return [
            LabelIssue(
                row, calibration.answer(calibrated[row], names, 1).label, (1 - COVERAGE) ** reach, None
            )
            for row, reach in enumerate(reaches.tolist())
            if reach > 1.5 and self.scorable[row]
        ]

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        return self.sample_weights / (self.sample_weights.sum() or 1)

    def _errors(self, held_out: NDArray) -> tuple[NDArray, float]:
        """Those of the best straight line through the scores, and its slope."""
        slope, intercept = _line(held_out[:, 0], self.encoded[:, 0], self.sample_weights + 1e-9)
        return slope * held_out[:, 0] + intercept - self.encoded[:, 0], slope


def _are_grades(values: NDArray) -> bool:
    return bool((values % 1 == 0).all() and np.ptp(values) <= MOST_GRADES)


def _fenced(values: NDArray) -> NDArray:
    low, high = np.quantile(values, 0.1, method="higher"), np.quantile(values, 0.9, method="lower")
    if high <= low or _are_grades(values):
        return values
    return values.clip(low - FENCE * (high - low), high + FENCE * (high - low))


def _signals(centres: NDArray, similarities: NDArray) -> NDArray:
    return np.column_stack([centres, similarities.max(axis=1)])


def _line(scores: NDArray, targets: NDArray, weights: NDArray) -> tuple[float, float]:
    """The slope and intercept of least absolute error. Scores that point the wrong way get no slope."""
    counted = weights
    for _ in range(8):
        across, up = np.average(scores, weights=counted), np.average(targets, weights=counted)
        moments = counted * (scores - across)
        slope = float(np.clip(moments @ (targets - up) / (moments @ (scores - across) + 1e-12), 0, 3))
        intercept = float(up - slope * across)
        counted = weights / np.hypot(slope * scores + intercept - targets, SMOOTHING)
    return slope, intercept

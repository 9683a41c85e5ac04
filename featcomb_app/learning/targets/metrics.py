"""Figures of merit. Training measures them on held-out scores, and an evaluation on new images."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices

CONFIDENCES = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
CALIBRATION_BINS = 15
_NORMAL_95 = 1.96


@dataclass(frozen=True)
class Threshold:
    """What accepting only familiar images of at least this confidence buys."""

    confidence: float
    kept: float
    accuracy: float | None
    #: How many are kept; None in a model of format 1.
    images: int | None = None


@dataclass(frozen=True)
class Tradeoff:
    """The shares of bad images that pass and of good ones that don't, with 95% intervals."""

    #: The threshold at which they were measured.
    bar: float
    missed: float | None
    missed_interval: tuple[float, float] | None
    rejected: float | None
    rejected_interval: tuple[float, float] | None


@dataclass(frozen=True)
class ClassRecall:
    name: str
    images: int
    #: None when no image of the class can be held out, as in a class of one image.
    recall: float | None
    #: The classes that its images were most often taken for, with counts.
    confusions: dict[str, int]


@dataclass(frozen=True)
class TagScores:
    #: The images that have the tag. A figure is None where there are too few to measure it.
    images: int
    precision: float | None
    recall: float | None
    f1: float | None
    average_precision: float | None
    threshold: float


@dataclass(frozen=True, kw_only=True)
class TagFigures:
    per_tag: dict[str, TagScores]
    mean_average_precision: float | None
    macro_f1: float | None


@dataclass(frozen=True, kw_only=True)
class NumberFigures:
    #: Before rounding, and beside it that of always answering with the median.
    mean_absolute_error: float
    baseline_error: float
    r2: float | None
    #: The share of the labels that lie within their 90% intervals, and the intervals' median width.
    coverage: float
    interval_width: float
    #: For grades: the shares that are exactly right, and right within one.
    exact_agreement: float | None
    within_one: float | None


def confusion_matrix(labels: NDArray, predicted: NDArray, class_count: int) -> Indices:
    counts = np.bincount(labels * class_count + predicted, minlength=class_count**2)
    return counts.reshape(class_count, class_count)


def mean_class_accuracy(labels: NDArray, predicted: NDArray) -> float:
    """The mean of the recalls of the classes that have images."""
    sizes = np.bincount(labels)
    return float(np.mean(np.bincount(labels, labels == predicted)[sizes > 0] / sizes[sizes > 0]))


def accuracy_interval(accuracy: float, weights: NDArray, groups: NDArray) -> tuple[float, float]:
    """Wilson's 95% interval. A group counts as one trial, and uneven weights count as fewer trials."""
    margin = _NORMAL_95**2 * float((np.bincount(groups, weights) ** 2).sum())
    centre, reach = accuracy + margin / 2, (margin * accuracy * (1 - accuracy) + margin**2 / 4) ** 0.5
    return max(0.0, (centre - reach) / (1 + margin)), min(1.0, max(accuracy, (centre + reach) / (1 + margin)))


def thresholds(confidences: NDArray, correct: NDArray, is_familiar: NDArray) -> list[Threshold]:
    masks = {confidence: is_familiar & (confidences >= confidence) for confidence in CONFIDENCES}
    return [
        Threshold(confidence, float(kept.mean()), _mean(correct[kept]), int(kept.sum()))
        for confidence, kept in masks.items()
    ]


def calibration_bins(confidences: NDArray, correct: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The mean confidence, the accuracy and the count of each occupied bin of equal width."""
    bins = np.minimum((confidences * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    _, bins, counts = np.unique(bins, return_inverse=True, return_counts=True)
    return np.bincount(bins, confidences) / counts, np.bincount(bins, correct) / counts, counts


def calibration_error(confidences: NDArray, correct: NDArray) -> float:
    """The expected gap between confidence and accuracy."""
    confidence, accuracy, counts = calibration_bins(confidences, correct)
    return float(np.average(np.abs(confidence - accuracy), weights=counts))


def average_precisions(marks: NDArray, scores: NDArray) -> NDArray[np.float64]:
    """For each column of 1, 0 or NaN for unknown. Equal scores are given or withheld together."""
    order = np.argsort(-scores, axis=0, kind="stable")
    marks, scores = np.take_along_axis(marks, order, axis=0), np.take_along_axis(scores, order, axis=0)
    precisions = (marks == 1).cumsum(axis=0) / np.maximum(np.isfinite(marks).cumsum(axis=0), 1)
    ends = np.where(np.diff(scores, axis=0, append=-np.inf) < 0, np.arange(len(scores))[:, None], len(scores))
    precisions = np.take_along_axis(precisions, np.minimum.accumulate(ends[::-1], axis=0)[::-1], axis=0)
    return (precisions * (marks == 1)).sum(axis=0) / np.maximum((marks == 1).sum(axis=0), 1)


def tag_figures(
    marks: NDArray, probabilities: NDArray, names: list[str], cutoffs: list[float], measurable: NDArray
) -> TagFigures:
    given, has = (probabilities >= cutoffs) & np.isfinite(marks), marks == 1
    counts = np.array([has, given, has & given]).sum(axis=1).T.tolist()
    precisions, per_tag = average_precisions(marks, probabilities).tolist(), {}
    for tag, (images, claimed, right) in enumerate(counts):
        figures: tuple = (None,) * 4
        if measurable[tag] and images:
            precision = right / claimed if claimed else None
            figures = precision, right / images, 2 * right / (images + claimed), precisions[tag]
        per_tag[names[tag]] = TagScores(images, *figures, threshold=cutoffs[tag])  # type: ignore[misc]
    measured = [scores for scores in per_tag.values() if scores.f1 is not None]
    return TagFigures(
        per_tag=per_tag,
        mean_average_precision=_mean(np.array([scores.average_precision for scores in measured])),
        macro_f1=_mean(np.array([scores.f1 for scores in measured])),
    )


def number_figures(labels: NDArray, answers: NDArray, *, are_grades: bool) -> NumberFigures:
    """``answers`` has a row of value, low and high for each label."""
    values, lows, highs = answers.T
    steps = np.abs(np.rint(values) - labels)
    return NumberFigures(
        mean_absolute_error=float(np.abs(values - labels).mean()),
        baseline_error=float(np.abs(np.median(labels) - labels).mean()),
        r2=float(1 - np.mean((values - labels) ** 2) / labels.var()) if np.ptp(labels) else None,
        coverage=float(np.mean((lows <= labels) & (labels <= highs))),
        interval_width=float(np.median(highs - lows)),
        exact_agreement=_mean(steps == 0) if are_grades else None,
        within_one=_mean(steps <= 1) if are_grades else None,
    )


def _mean(values: NDArray) -> float | None:
    return float(values.mean()) if len(values) else None

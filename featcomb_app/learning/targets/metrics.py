"""Figures of merit, from true and predicted class numbers and the confidence of each prediction."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.model.summary import Threshold

CONFIDENCES = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
CALIBRATION_BINS = 15
_NORMAL_95 = 1.96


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


def thresholds(confidences: NDArray, correct: NDArray, weights: NDArray) -> list[Threshold]:
    rows = []
    for confidence in CONFIDENCES:
        kept = weights * (confidences >= confidence)
        accuracy = min(1.0, float(kept @ correct / kept.sum())) if kept.any() else None
        rows.append(Threshold(confidence, float(kept.sum() / weights.sum()), accuracy))
    return rows


def calibration_bins(confidences: NDArray, correct: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The mean confidence, the accuracy and the count of each occupied bin of equal width."""
    bins = np.minimum((confidences * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    _, bins, counts = np.unique(bins, return_inverse=True, return_counts=True)
    return np.bincount(bins, confidences) / counts, np.bincount(bins, correct) / counts, counts


def calibration_error(confidences: NDArray, correct: NDArray) -> float:
    """The expected gap between confidence and accuracy."""
    confidence, accuracy, counts = calibration_bins(confidences, correct)
    return float(np.average(np.abs(confidence - accuracy), weights=counts))

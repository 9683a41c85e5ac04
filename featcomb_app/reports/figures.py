"""Which numbers each line chart shows. A chart is None where there is nothing to draw."""

import math

from featcomb_app.analysis.results import CalibrationBin, Comparison, ComparisonRound
from featcomb_app.learning.targets.metrics import Threshold
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports.charts import LineChart, Point, against_count, number_axis


def selection_curves(summary: TrainingSummary, *, loss: bool) -> LineChart | None:
    lines = {
        f"{order} order": [
            Point(
                count, value, step.feature, "kept" if (order, count) == (summary.order, summary.peak) else ""
            )
            for count, step in enumerate(curve, 1)
            if math.isfinite(value := step.log_loss if loss else step.accuracy)
        ]
        for order, curve in summary.curves.items()
    }
    if not any(lines.values()):
        return None
    title = "Held-out log loss (lower is better)" if loss else "Held-out accuracy"
    return against_count("Features combined", title, lines, shares=not loss)


def accuracy_against_kept(thresholds: list[Threshold]) -> LineChart | None:
    points = [
        Point(threshold.kept, threshold.accuracy, f"confidence of at least {threshold.confidence:.0%}")
        for threshold in sorted(thresholds, key=lambda threshold: threshold.kept)
        if threshold.accuracy is not None
    ]
    if not points:
        return None
    x = number_axis("Share of images kept", [point.x for point in points], shares=True)
    y = number_axis("Accuracy on those kept", [point.y for point in points], shares=True)
    return LineChart(x, y, {"": points})


def calibration(bins: list[CalibrationBin]) -> LineChart | None:
    points = [Point(one.confidence, one.accuracy, f"images: {one.images:,}") for one in bins if one.images]
    if not points:
        return None
    x, y = (number_axis(title, [0, 1], shares=True) for title in ("Confidence", "Accuracy"))
    return LineChart(x, y, {"": points}, diagonal=True)


def order_curves(results: ComparisonRound) -> LineChart | None:
    lines = {
        order: [Point(count, accuracy, f"{order}: {accuracy:.1%}") for count, accuracy in enumerate(curve, 1)]
        for order, curve in results.curves.items()
    }
    if not any(lines.values()):
        return None
    return against_count("Features combined", "Test accuracy", lines, shares=True)


def accuracy_against_training_size(comparison: Comparison) -> LineChart | None:
    lines: dict[str, list[Point]] = {}
    for results in comparison.rounds:
        if results.train_per_class is not None:
            for method in results.methods:
                point = Point(
                    results.train_per_class, method.accuracy, f"{method.name}: {method.accuracy:.1%}"
                )
                lines.setdefault(method.name, []).append(point)
    if all(len(line) < 2 for line in lines.values()):
        return None
    return against_count("Training images a class", "Test accuracy", lines, shares=True)

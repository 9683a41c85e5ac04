"""Which numbers each chart shows. A chart is None where there is nothing to draw."""

import math

from featcomb_app.analysis.results import Comparison, ComparisonRound
from featcomb_app.inspection.decision import Inspection
from featcomb_app.learning.targets.metrics import Threshold
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports.charts import LineChart, Point, against_count, number_axis
from featcomb_app.tasks.evaluations import CalibrationBin, ClassEvaluation, NumberAnswer
from featcomb_app.tasks.registry import TASKS
from featcomb_app.text import amount

MOST_POINTS = 1000


def selection_curves(summary: TrainingSummary, *, loss: bool) -> LineChart | None:
    lines: dict[str, list[Point]] = {}
    for order, curve in summary.curves.items():
        points = lines[f"{order} order"] = []
        for count, step in enumerate(curve, 1):
            is_peak = (order, count) == (summary.order, summary.peak)
            if math.isfinite(value := step.log_loss if loss else step.accuracy):
                points.append(Point(count, value, step.feature, "peak" if is_peak else ""))
    if not any(lines.values()) or (summary.estimated_accuracy is None and not summary.learning_curve):
        return None
    title = "Held-out loss (lower is better)" if loss else f"Held-out {TASKS[summary.task].metric}"
    return against_count("Features combined", title, lines, shares=not loss)


def learning_curve(summary: TrainingSummary) -> LineChart | None:
    points = [Point(one.images, one.accuracy, f"images: {one.images:,}") for one in summary.learning_curve]
    if len(points) < 2:
        return None
    title = f"Held-out {TASKS[summary.task].metric}"
    return against_count("Training images", title, {"": points}, shares=True)


def missed_against_rejected(found: Inspection | ClassEvaluation | None) -> LineChart | None:
    chosen, others = (found.operating_point, found.tradeoffs) if found else (None, [])
    points = []
    for one in filter(None, [*others, chosen]):
        if one.rejected is not None and one.missed is not None:
            mark = "this model" if one is chosen else ""
            points.append(
                Point(one.rejected, one.missed, f"threshold {one.bar:.2f}", mark, one.missed_interval)
            )
    if not points:
        return None
    x = number_axis("Good images rejected", [0, 0.05, *(point.x for point in points)], shares=True)
    highest = [0, *(max(point.reach or [point.y]) for point in points)]
    y = number_axis("Bad images missed", highest, shares=True)
    return LineChart(x, y, {"": sorted(points, key=lambda point: (point.x, -point.y))})


def predicted_against_true(answers: list[NumberAnswer]) -> LineChart:
    """Of too many answers, an even sample by the size of the error, which starts at the largest."""
    shown = answers[:: math.ceil(len(answers) / MOST_POINTS)]
    covered, missed = list[Point](), list[Point]()
    for one in shown:
        tip = f"{one.label:g}: {amount(one.predicted, one.high - one.low)}"
        points = covered if one.low <= one.label <= one.high else missed
        points.append(Point(one.label, one.predicted, tip, reach=(one.low, one.high)))
    values = [value for one in shown for value in (one.label, one.predicted, one.low, one.high)]
    x, y = (number_axis(title, values) for title in ("True value", "Predicted value, with its 90% interval"))
    lines = {"the interval holds the true value": covered, "it does not": missed}
    return LineChart(x, y, lines, diagonal=True, is_joined=False)


def accuracy_against_kept(thresholds: list[Threshold]) -> LineChart | None:
    points = [
        Point(threshold.kept, threshold.accuracy, f"confidence of at least {threshold.confidence:.0%}")
        for threshold in sorted(thresholds, key=lambda threshold: threshold.kept)
        if threshold.accuracy is not None
    ]
    if len({point.x for point in points}) < 2:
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

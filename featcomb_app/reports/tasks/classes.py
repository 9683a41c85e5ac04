"""The words for classes, and for good against bad."""

from collections.abc import Iterator, Mapping

import numpy as np

from featcomb_app.analysis.results import SMALL_CLASS
from featcomb_app.learning.targets.metrics import Tradeoff, accuracy_interval
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports import tables
from featcomb_app.reports.advice.advice import Figure, Step
from featcomb_app.reports.advice.phrases import confidence_steps, not_in_figure, small_ones, too_small
from featcomb_app.reports.context import Context
from featcomb_app.reports.tables import Table
from featcomb_app.reports.tasks.report import WEAK, Findings, TaskReport
from featcomb_app.tasks.evaluations import ClassEvaluation
from featcomb_app.text import counted, listed, percent, span


class ClassReport(TaskReport):
    template = "evaluation_classes.html"

    def of_training(self, summary: TrainingSummary) -> Findings | None:
        accuracy, interval = summary.estimated_accuracy, summary.accuracy_interval
        if accuracy is None or interval is None:
            return None
        recalls = {one.name: one.recall for one in summary.per_class}
        sizes = {one.name: one.images for one in summary.per_class if one.recall is not None}
        weakest, sentence = self._weakest_class(recalls, sizes)
        point = summary.inspection.operating_point if summary.inspection else None
        return Findings(
            _accuracy_figure("Estimated accuracy", accuracy, interval, summary.image_accuracy),
            [not_in_figure(recalls), too_small(sizes)],
            [*_accuracy_verdict(accuracy, interval, len(summary.classes), point), sentence],
            weakest,
        )

    def of_evaluation(self, result: ClassEvaluation, context: Context) -> Findings:
        sizes, mean = {name: one.images for name, one in result.per_class.items()}, result.mean_class_accuracy
        weights = np.concatenate([np.full(size, 1 / size / len(sizes)) for size in sizes.values()])
        interval, caveats = accuracy_interval(mean, weights, np.arange(len(weights))), [too_small(sizes)]
        if absent := [name for name in result.classes if name not in sizes]:
            caveats.append(f"Not tested, as there is no image of it: {listed(absent)}.")
        recalls = {name: one.recall for name, one in result.per_class.items()}
        weakest, sentence = self._weakest_class(recalls, sizes)
        verdict = _accuracy_verdict(mean, interval, len(result.classes), result.operating_point)
        verdict += [_broken_promise(result, context), sentence]
        if result.peak_on_defect is not None:
            verdict.append(
                f"The heatmap's peak is on the defect in {percent(result.peak_on_defect, 0)} of images."
            )
        estimate = context.trained and context.trained.accuracy_interval
        if estimate and not absent and interval[1] < estimate[0]:
            verdict.append("That is worse than training estimated, so these images differ from those.")
        figure = _accuracy_figure("Accuracy", mean, interval, result.accuracy)
        return Findings(figure, caveats, verdict, weakest)

    def left_out(self, result: ClassEvaluation) -> str:
        unknown = sum(result.unknown_classes.values())
        share = unknown / (unknown + result.images)
        return (
            f"Left out: {counted(unknown, 'image')} ({percent(share, 0)}) of "
            f"{listed(result.unknown_classes)}, which the model never saw. "
            f"With those as mistakes, {percent(result.accuracy * (1 - share))} of the images are right."
        )

    def steps(self, result: ClassEvaluation, weakest: str, where: str) -> Iterator[Step]:
        yield from super().steps(result, weakest, where)
        yield from confidence_steps(result.thresholds)
        if small := small_ones({name: one.images for name, one in result.per_class.items()}):
            yield Step(f"For a firmer figure, test more images of {small}.")

    def facts(self, result: ClassEvaluation) -> list[str]:
        return [f"Calibration error (confidence against accuracy): {percent(result.calibration_error)}."]

    def tables(self, result: ClassEvaluation) -> list[Table]:
        return [tables.class_scores(result), tables.thresholds(result.thresholds), tables.tradeoffs(result)]

    def _weakest_class(
        self, recalls: Mapping[str, float | None], sizes: Mapping[str, int]
    ) -> tuple[str, str]:
        """Its name and a sentence; both are empty if no class that is large enough to measure is weak."""
        large = {name: one for name, one in recalls.items() if one is not None and sizes[name] >= SMALL_CLASS}
        if not large or large[name := min(large, key=large.__getitem__)] >= WEAK:
            return "", ""
        among = "The weakest class" if len(large) == len(recalls) else "Of the larger classes, the weakest"
        return name, f"{among} is {name}, of which it finds {percent(large[name], 0)}."


class AnomalyReport(ClassReport):
    def of_training(self, summary: TrainingSummary) -> Findings:
        point = summary.inspection.operating_point if summary.inspection else None
        name = "Good images rejected"
        if point is None or point.rejected_interval is None:
            return Findings(Figure(name, "unknown"), [], ["No good image could be held out."])
        detail = f"of those held out (95% interval {span(point.rejected_interval)})"
        figure = Figure(name, percent(point.rejected), detail)
        if point.missed is not None:
            return Findings(figure, [], [_rates_verdict(point)])
        unknown = "The model was given no bad image, so how many defects it misses is unknown."
        return Findings(
            figure, [unknown], ["It has learned what good images are like, and rejects the others."]
        )

    def steps(self, result: ClassEvaluation, weakest: str, where: str) -> Iterator[Step]:
        if result.mistakes:
            yield Step(f"Look at where the heatmaps point in the mistakes. {where}")
            yield Step("To trade misses for rejections, train with --max-rejected, or with bad images too.")
        yield from super().steps(result, weakest, where)

    def _weakest_class(
        self, recalls: Mapping[str, float | None], sizes: Mapping[str, int]
    ) -> tuple[str, str]:
        return "", ""


def _accuracy_figure(name: str, mean: float, interval: tuple[float, float], overall: float | None) -> Figure:
    beside = "" if overall is None else f"; {percent(overall)} over images"
    return Figure(
        name, percent(mean), f"as the mean over the classes (95% interval {span(interval)}){beside}"
    )


def _accuracy_verdict(
    mean: float, interval: tuple[float, float], classes: int, point: Tradeoff | None
) -> list[str]:
    """``classes`` is how many the model chooses among. Of good and bad alone, the rates say it all."""
    grade, rates = _grade(mean, interval, classes), _rates_verdict(point)
    return [rates] if rates and classes == 2 and interval[0] > 1 / 2 else [grade, rates]


def _grade(mean: float, interval: tuple[float, float], classes: int) -> str:
    if interval[0] <= 1 / classes:
        return f"The model may do no better than guessing, which gets {percent(1 / classes, 0)}."
    if round(mean, 6) == 1:
        unseen = percent(1 - interval[0], 0).lstrip("<")
        return f"The model made no mistake here, but could still get up to {unseen} of new images wrong."
    grades = {0.97: "is seldom wrong", 0.9: "is usually right", 0.7: "needs a person to check its answers"}
    grade = next((words for least, words in grades.items() if mean >= least), "is often wrong")
    return f"The model {grade}: it gets {percent(1 - mean, 0)} of an average class's images wrong."


def _rates_verdict(point: Tradeoff | None) -> str:
    if point is None:
        return ""
    rates = [
        f"{verb} {percent(rate)} of the {kind} images (95% interval {span(interval)})"
        for verb, kind, rate, interval in [
            ("misses", "bad", point.missed, point.missed_interval),
            ("rejects", "good", point.rejected, point.rejected_interval),
        ]
        if interval
    ]
    return f"The model {' and '.join(rates)}." if rates else ""


def _broken_promise(result: ClassEvaluation, context: Context) -> str:
    if (point := result.operating_point) and context.trained and (asked := context.trained.inspection):
        rates = {"misses": (asked.max_missed, point.missed), "rejects": (asked.max_rejected, point.rejected)}
        for verb, (most, found) in rates.items():
            if most and found and found > most:
                return f"Here it {verb} more than the {100 * most:g}% that it was trained for."
    return ""

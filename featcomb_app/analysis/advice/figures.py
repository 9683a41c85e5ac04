"""The words for the figures that training and evaluation both give."""

from collections.abc import Iterator, Mapping

from featcomb_app.analysis.advice.advice import Figure, Step
from featcomb_app.analysis.results import SMALL_CLASS
from featcomb_app.learning.targets.metrics import NumberFigures, TagFigures, Threshold
from featcomb_app.learning.targets.operating_point import Tradeoff
from featcomb_app.text import amount, counted, listed, percent, span

#: A class or a tag is weak if less of it than this is found.
WEAK = 0.9
#: The least share of a number's 90% intervals that should hold the true value.
LEAST_COVERAGE = 0.8


def accuracy_figure(name: str, mean: float, interval: tuple[float, float], overall: float | None) -> Figure:
    beside = "" if overall is None else f"; {percent(overall)} over images"
    return Figure(
        name, percent(mean), f"as the mean over the classes (95% interval {span(interval)}){beside}"
    )


def accuracy_verdict(
    mean: float, interval: tuple[float, float], classes: int, point: Tradeoff | None
) -> list[str]:
    """``classes`` is how many the model chooses among. Of good and bad alone, the rates say it all."""
    grade, rates = _grade(mean, interval, classes), rates_verdict(point)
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


def weakest_class(recalls: Mapping[str, float | None], sizes: Mapping[str, int]) -> tuple[str, str]:
    """Its name and a sentence; both are empty if no class that is large enough to judge is weak."""
    judged = {name: one for name, one in recalls.items() if one is not None and sizes[name] >= SMALL_CLASS}
    if not judged or judged[name := min(judged, key=judged.__getitem__)] >= WEAK:
        return "", ""
    among = "The weakest class" if len(judged) == len(recalls) else "Of the larger classes, the weakest"
    return name, f"{among} is {name}, of which it finds {percent(judged[name], 0)}."


def small_ones(sizes: Mapping[str, int]) -> str:
    """The names with their counts, the smallest first."""
    small = sorted((name for name in sizes if sizes[name] < SMALL_CLASS), key=sizes.__getitem__)
    return listed(f"{name} (only {sizes[name]})" for name in small) if small else ""


def too_small(sizes: Mapping[str, int]) -> str:
    return f"Too few images to judge: {names}." if (names := small_ones(sizes)) else ""


def not_in_figure(figures: Mapping[str, float | None]) -> str:
    names = [name for name, figure in figures.items() if figure is None]
    return f"Not in the figure, as it could not be measured: {listed(names)}." if names else ""


def rates_verdict(point: Tradeoff | None) -> str:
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


def confidence_steps(thresholds: list[Threshold]) -> Iterator[Step]:
    """The lowest bar, if any, that halves the mistakes and still keeps much of the work."""
    rows = [(row, row.accuracy) for row in thresholds if row.accuracy is not None]
    for row, accuracy in rows[1:]:
        enough = row.kept >= 0.4 and (row.images is None or row.images >= 2 * SMALL_CLASS)
        if enough and rows[0][1] < 0.98 and 1 - accuracy <= (1 - rows[0][1]) / 2:
            yield Step(
                f"Label with --min-confidence {row.confidence:.0%}, and leave the rest to a person. It kept "
                f"{percent(row.kept, 0)} of these images, and {percent(accuracy, 0)} of those were right."
            )
            return


def tags_in_words(figures: TagFigures, name: str) -> tuple[Figure, list[str], list[str], str]:
    """The figure, its caveats, the verdict, and the weakest tag if any is weak."""
    measured = {tag: one for tag, one in figures.per_tag.items() if one.f1 is not None}
    if not measured:
        return Figure(name, "unknown"), [], ["Too few images have each tag to measure anything."], ""
    detail = f"over {counted(len(measured), 'tag')}; macro F1 {percent(figures.macro_f1)}"
    caveats = [
        not_in_figure({tag: one.f1 for tag, one in figures.per_tag.items()}),
        too_small({tag: one.images for tag, one in measured.items()}),
    ]
    found = sum(one.recall or 0 for one in measured.values()) / len(measured)
    verdict = [f"On average over the tags, the model finds {percent(found, 0)} of the images that have one."]
    weakest, scores = min(measured.items(), key=lambda item: item[1].f1 or 0)
    if is_weak := min(scores.recall or 0, scores.precision or 0) < WEAK:
        verdict.append(
            f"The weakest tag is {weakest}: it finds {percent(scores.recall, 0)}, and is right "
            f"{percent(scores.precision, 0)} of the times that it gives it."
            if scores.precision is not None
            else f"It never gives the tag {weakest}."
        )
    return Figure(name, percent(figures.mean_average_precision), detail), caveats, verdict, weakest * is_weak


def number_in_words(figures: NumberFigures, name: str) -> tuple[Figure, list[str]]:
    """The figure and the verdict."""
    error, baseline = figures.mean_absolute_error, figures.baseline_error
    detail = f"(always answering with the median gives {amount(baseline)})"
    verdict = [f"An answer is off by {amount(error)} on average."]
    if error >= 0.9 * baseline:
        verdict.append(f"That is {'no' if error >= baseline else 'hardly'} better than one answer for all.")
    if figures.exact_agreement is not None:
        exact, near = percent(figures.exact_agreement, 0), percent(figures.within_one, 0)
        verdict.append(f"{exact} are exactly right, and {near} are within one.")
    verdict.append(
        f"Its 90% intervals are about {amount(figures.interval_width)} wide, and hold "
        f"{'only ' * (figures.coverage < LEAST_COVERAGE)}{percent(figures.coverage, 0)} of the true values."
    )
    return Figure(
        name, amount(error), detail + ("" if figures.r2 is None else f"; R² {figures.r2:.3f}")
    ), verdict

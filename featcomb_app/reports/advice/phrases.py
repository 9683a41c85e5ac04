"""Phrases that several kinds of advice share."""

from collections.abc import Iterator, Mapping

from featcomb_app.analysis.results import SMALL_CLASS
from featcomb_app.learning.targets.metrics import Threshold
from featcomb_app.reports.advice.advice import Step
from featcomb_app.text import listed, percent


def small_ones(sizes: Mapping[str, int]) -> str:
    """The names with their counts, the smallest first."""
    small = sorted((name for name in sizes if sizes[name] < SMALL_CLASS), key=sizes.__getitem__)
    return listed(f"{name} (only {sizes[name]})" for name in small) if small else ""


def too_small(sizes: Mapping[str, int]) -> str:
    return f"Too few images to judge: {names}." if (names := small_ones(sizes)) else ""


def not_in_figure(figures: Mapping[str, float | None]) -> str:
    names = [name for name, figure in figures.items() if figure is None]
    return f"Not in the figure, as it could not be measured: {listed(names)}." if names else ""


def confidence_steps(thresholds: list[Threshold]) -> Iterator[Step]:
    """The lowest threshold, if any, that halves the mistakes and still keeps much of the work."""
    rows = [(row, row.accuracy) for row in thresholds if row.accuracy is not None]
    for row, accuracy in rows[1:]:
        enough = row.kept >= 0.4 and (row.images is None or row.images >= 2 * SMALL_CLASS)
        if enough and rows[0][1] < 0.98 and 1 - accuracy <= (1 - rows[0][1]) / 2:
            yield Step(
                f"Label with --min-confidence {row.confidence:.0%}, and leave the rest to a person. It kept "
                f"{percent(row.kept, 0)} of these images, and {percent(accuracy, 0)} of those were right."
            )
            return

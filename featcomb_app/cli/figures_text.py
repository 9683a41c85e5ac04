"""The tables that training and evaluation both print."""

from featcomb_app.cli.terminal import percent, say, say_table
from featcomb_app.learning.targets.metrics import NumberFigures, TagFigures, Threshold
from featcomb_app.learning.targets.operating_point import Tradeoff


def show_thresholds(thresholds: list[Threshold]) -> None:
    say("What --min-confidence buys (unfamiliar images are never kept):")
    rows = [
        (
            f"{row.confidence:.0%}",
            "-" if row.images is None else row.images,
            percent(row.kept),
            percent(row.accuracy),
        )
        for row in thresholds
    ]
    say_table(["confidence", "images kept", "share", "accuracy"], rows, numbers=[0, 1, 2, 3])
    say()


def show_tags(figures: TagFigures) -> None:
    rows = [
        (
            name,
            one.images,
            *map(percent, (one.precision, one.recall, one.f1, one.average_precision, one.threshold)),
        )
        for name, one in figures.per_tag.items()
    ]
    say_table(
        ["tag", "images", "precision", "recall", "F1", "average precision", "threshold"],
        rows,
        numbers=range(1, 7),
    )
    say()
    say(
        f"Mean average precision: {percent(figures.mean_average_precision)}; macro F1 "
        f"{percent(figures.macro_f1)}."
    )


def show_number(figures: NumberFigures) -> None:
    fit = "" if figures.r2 is None else f"; R² {figures.r2:.3f}"
    say(
        f"Mean absolute error: {figures.mean_absolute_error:.3g} ({figures.baseline_error:.3g} by "
        f"always giving the median){fit}."
    )
    say(
        f"The 90% intervals are about {figures.interval_width:.3g} wide, and cover "
        f"{percent(figures.coverage)}."
    )
    if figures.exact_agreement is not None:
        say(f"Exactly right: {percent(figures.exact_agreement)}; within one: {percent(figures.within_one)}.")


def show_tradeoffs(auroc: float | None, chosen: Tradeoff | None, others: list[Tradeoff]) -> None:
    def rate(value: float | None, interval: tuple[float, float] | None) -> str:
        return f"{percent(value)} ({percent(interval[0])} to {percent(interval[1])})" if interval else "-"

    rows = [
        (
            f"{one.bar:.2f}",
            rate(one.missed, one.missed_interval),
            rate(one.rejected, one.rejected_interval),
            "this model" * (one is chosen),
        )
        for one in sorted(filter(None, [*others, chosen]), key=lambda one: one.bar)
    ]
    say(
        "The trade at each bar, with 95% intervals"
        + (f" (AUROC {percent(auroc)}):" if auroc is not None else ":")
    )
    say_table(["score above", "bad images missed", "good images rejected", ""], rows, numbers=[0, 1, 2])
    say()

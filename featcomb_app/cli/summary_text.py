"""A training summary, for the terminal."""

from featcomb_app.cli.figures_text import show_number, show_tags, show_thresholds, show_tradeoffs
from featcomb_app.cli.terminal import percent, say, say_table
from featcomb_app.model.summary import TrainingSummary

BAR_WIDTH = 20


def show_summary(summary: TrainingSummary) -> None:
    say(
        f"{summary.images} images"
        + (f" in {len(summary.classes)} classes." if summary.task == "classes" else ".")
    )
    if summary.related_groups:
        say(
            f"{summary.related_images} are copies or related shots, in {summary.related_groups} "
            f"group(s) that are held out whole."
        )
    say(f"Preset {summary.preset}, size {summary.size}.")
    if summary.selected:
        _show_curve(summary)
        say()
        say("Kept:")
        scores = {score.name: score for score in summary.features}
        rows = [(name, percent(scores[name].weight), scores[name].description) for name in summary.selected]
        say_table(["feature", "weight", "looks at"], rows, numbers=[1])
    say()
    if inspection := summary.inspection:
        show_tradeoffs(inspection.auroc, inspection.operating_point, inspection.tradeoffs)
    if summary.drift:
        say("Held out, under camera drift:")
        notes = [(one.kind, percent(one.accuracy), "sensitive" * one.is_sensitive) for one in summary.drift]
        say_table(["drift", "accuracy", ""], notes, numbers=[1])
        say()
    if summary.task == "anomaly" and inspection:
        say(f"Experts kept: {', '.join(inspection.experts)}.")
    elif summary.tags:
        show_tags(summary.tags)
    elif summary.number:
        show_number(summary.number)
    elif summary.estimated_accuracy is None or summary.accuracy_interval is None:
        say("Accuracy can't be estimated, as no image can be held out. Add more images of each class.")
    else:
        _show_classes(summary)
        show_thresholds(summary.thresholds)
        low, high = map(percent, summary.accuracy_interval)
        say(
            f"Estimated accuracy: {percent(summary.estimated_accuracy)} as the mean over the classes "
            f"(95% interval {low} to {high}); {percent(summary.image_accuracy)} over images."
        )


def _show_curve(summary: TrainingSummary) -> None:
    scores = {score.name: score for score in summary.features}
    say()
    winning = ", which had the better peak" if len(summary.curves) > 1 else ""
    say(f"Features added in {summary.order} order{winning}:")
    rows = []
    for count, point in enumerate(summary.curves[summary.order], 1):
        score = scores[point.feature]
        bar = ("#" * round(BAR_WIDTH * point.accuracy)).ljust(BAR_WIDTH)
        mark = " ".join(["kept"] * (score.weight > 0) + ["peak"] * (count == summary.peak))
        curve = [percent(point.accuracy), f"{point.log_loss:.3f}", f"{bar} {mark}"]
        judged = summary.estimated_accuracy is not None or bool(summary.learning_curve)
        rows.append(
            [
                point.feature,
                f"{score.dominant_set_score:.3f}",
                percent(score.accuracy),
                *(curve if judged else ["-", "-", ""]),
            ]
        )
    say_table(["feature", "score", "alone", "so far", "log loss", ""], rows, numbers=[1, 2, 3, 4])
    if len(summary.selected) < summary.peak:
        say("Of the features up to the peak, those that cost more time than they were worth were dropped.")


def _show_classes(summary: TrainingSummary) -> None:
    say("Held-out recall:")
    rows = [
        (
            row.name,
            row.images,
            percent(row.recall),
            ", ".join(f"{name} ({count})" for name, count in row.confusions.items()),
        )
        for row in summary.per_class
    ]
    say_table(["class", "images", "recall", "taken for"], rows, numbers=[1, 2])
    say()

"""An evaluation, for the terminal."""

from featcomb_app.analysis.results import AnyEvaluation, Evaluation, NumberEvaluation, TagEvaluation
from featcomb_app.cli.figures_text import show_number, show_tags, show_thresholds, show_tradeoffs
from featcomb_app.cli.terminal import percent, say, say_table


def show_evaluation(result: AnyEvaluation) -> None:
    if isinstance(result, TagEvaluation):
        show_tags(result)
    elif isinstance(result, NumberEvaluation):
        show_number(result)
    else:
        _show_classes(result)
    if result.trained_on:
        say(
            f"Left out: {result.trained_on} image(s) that the model was trained on, or related shots "
            f"of those."
        )
    if result.unknown_classes:
        say(f"Left out, as the model never saw them: {', '.join(result.unknown_classes)}.")
    if result.skipped:
        say(f"Skipped {len(result.skipped)} unreadable image(s).")


def _show_classes(result: Evaluation) -> None:
    rows = [
        (name, one.images, *map(percent, (one.precision, one.recall, one.f1)))
        for name, one in result.per_class.items()
    ]
    say_table(["class", "images", "precision", "recall", "F1"], rows, numbers=[1, 2, 3, 4])
    say()
    show_thresholds(result.thresholds)
    if result.good:
        show_tradeoffs(result.auroc, result.operating_point, result.tradeoffs)
    if result.pixel_auroc is not None:
        say(
            f"Maps: pixel AUROC {percent(result.pixel_auroc)}; the peak is on the defect in "
            f"{percent(result.peak_on_defect)}."
        )
    say(
        f"Accuracy on {result.images} images: {percent(result.accuracy)}; mean over the classes "
        f"{percent(result.mean_class_accuracy)}; calibration error {result.calibration_error:.3f}."
    )

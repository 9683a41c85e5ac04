"""The tables that the terminal and the pages both show. A table without rows is not shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from featcomb_app.analysis.results import ComparisonRound, Evaluation, MethodResult
from featcomb_app.learning.targets.metrics import TagFigures, Threshold
from featcomb_app.learning.targets.operating_point import Tradeoff
from featcomb_app.model.summary import Inspection, TrainingSummary
from featcomb_app.text import counted, percent, span

#: What a summary's accuracies are, by its task.
MEASURES = {
    "classes": "mean class accuracy",
    "tags": "mean average precision",
    "number": "R²",
    "anomaly": "good images that pass",
}
UNMEASURED = "not measured"


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    #: A share that a page draws as a bar. What was not measured has none.
    bar: float | None = None
    is_marked: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    #: For a page, which has the room to explain.
    note: str
    header: Sequence[str]
    rows: list[Row]
    #: The columns of words; the others hold numbers.
    words: Sequence[int] = (0,)


def _weakest_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.bar is None, row.bar or 0))


def _share(value: float | None) -> str:
    return UNMEASURED if value is None else percent(value)


def feature_order(summary: TrainingSummary) -> Table:
    scores, rows = {score.name: score for score in summary.features}, []
    is_judged = summary.estimated_accuracy is not None or bool(summary.learning_curve)
    for count, point in enumerate(summary.curves.get(summary.order, []), 1):
        score, is_kept = scores[point.feature], point.feature in summary.selected
        curve = [percent(point.accuracy), f"{point.log_loss:.3f}"] if is_judged else ["-", "-"]
        mark = " ".join(["kept"] * is_kept + ["peak"] * (count == summary.peak and is_judged))
        cells = [point.feature, f"{score.dominant_set_score:.3f}", percent(score.accuracy), *curve, mark]
        rows.append(Row(cells, is_marked=is_kept))
    note = (
        f"The held-out {MEASURES[summary.task]} of each feature alone, and so far with those above it. These "
        "flatter, as the features were chosen by them. The score says how well a feature groups like images."
    )
    header = ["feature", "score", "alone", "so far", "error" if summary.task == "number" else "log loss", ""]
    return Table(f"Features added in {summary.order} order", note, header, rows, words=(0, 5))


def kept_features(summary: TrainingSummary) -> Table:
    scores = sorted(
        (one for one in summary.features if one.name in summary.selected), key=lambda one: -one.weight
    )
    rows = [Row([one.name, percent(one.weight), one.description]) for one in scores]
    note = f"It tried {counted(len(summary.features), 'feature')} and kept {len(rows)}."
    if len(rows) < summary.peak:
        note += " Of those up to the peak, it dropped any that cost more time than they were worth."
    return Table("Kept", note, ["feature", "weight", "looks at"], rows, words=(0, 2))


def drift(summary: TrainingSummary) -> Table:
    rows = [
        Row(
            [
                one.kind,
                percent(one.accuracy),
                "the labels depend on it" * one.matters or "sensitive" * one.is_sensitive,
            ],
            one.accuracy,
            one.matters or one.is_sensitive,
        )
        for one in summary.drift
    ]
    if rows:
        rows[:0] = [
            Row(["none", percent(one.accuracy), ""], one.accuracy) for one in summary.learning_curve[-1:]
        ]
    note = (
        "What a slight change in the camera does, measured on changed copies of held-out images. A kind is "
        "marked sensitive if it costs more than chance would explain."
    )
    return Table("Under camera drift", note, ["drift", MEASURES[summary.task], ""], rows, words=(0, 2))


def recalls(summary: TrainingSummary) -> Table:
    rows = [
        Row(
            [
                one.name,
                counted(one.images),
                _share(one.recall),
                ", ".join(f"{name} ({count})" for name, count in one.confusions.items()),
            ],
            one.recall,
        )
        for one in summary.per_class
    ]
    note = "The share of each class's images that got the right label from a model that had not seen them."
    header = ["class", "images", "recall", "taken for"]
    return Table("Held-out recall, weakest class first", note, header, _weakest_first(rows), words=(0, 3))


def class_scores(result: Evaluation) -> Table:
    rows = [
        Row([name, counted(one.images), *map(percent, (one.precision, one.recall, one.f1))], one.f1)
        for name, one in result.per_class.items()
    ]
    note = (
        "Precision is how often the model is right when it names a class (a dash if it never did). Recall is "
        "how many of the class's images it finds. F1 balances the two."
    )
    header = ["class", "images", "precision", "recall", "F1"]
    return Table("Classes, weakest first", note, header, _weakest_first(rows))


def tag_scores(figures: TagFigures | None) -> Table:
    rows = [
        Row(
            [
                name,
                counted(one.images),
                *map(percent, (one.threshold, one.precision, one.recall, one.f1)),
                _share(one.average_precision),
            ],
            one.average_precision,
        )
        for name, one in (figures.per_tag if figures else {}).items()
    ]
    note = (
        "A tag is given from its threshold up. Precision is how often that is right, and recall how many of "
        "its images are found. Average precision says how well they are ranked first, whatever the threshold."
    )
    header = ["tag", "images", "threshold", "precision", "recall", "F1", "average precision"]
    return Table("Tags, weakest first", note, header, _weakest_first(rows))


def thresholds(found: list[Threshold]) -> Table:
    """A model of format 1 has no counts, and its shares include the unfamiliar images."""
    has_counts = all(one.images is not None for one in found)
    rows = [
        Row(
            [
                f"{one.confidence:.0%}",
                *[counted(one.images or 0)] * has_counts,
                *map(percent, (one.kept, one.accuracy)),
            ]
        )
        for one in found
    ]
    title = "What --min-confidence buys" + " (unfamiliar images are never kept)" * has_counts
    note = "A higher bar leaves more images for a person to check, and the rest are more often right."
    return Table(title, note, ["confidence", *["images"] * has_counts, "kept", "accuracy"], rows, words=())


def tradeoffs(found: Inspection | Evaluation | None) -> Table:
    def rate(value: float | None, interval: tuple[float, float] | None) -> str:
        return f"{percent(value)} ({span(interval)})" if interval else UNMEASURED

    def row(one: Tradeoff) -> Row:
        rates = rate(one.missed, one.missed_interval), rate(one.rejected, one.rejected_interval)
        return Row([f"{one.bar:.2f}", *rates, "this model" * (one is chosen)], is_marked=one is chosen)

    chosen, others = (found.operating_point, found.tradeoffs) if found else (None, [])
    rows = [row(one) for one in sorted(filter(None, [*others, chosen]), key=lambda one: one.bar)]
    areas = {
        "AUROC": found and found.auroc,
        "pixel AUROC": isinstance(found, Evaluation) and found.pixel_auroc,
    }
    named = "".join(f"; {name} {percent(area)}" for name, area in areas.items() if isinstance(area, float))
    note = (
        "A score above the bar rejects an image. Training sets it by --max-missed or --max-rejected."
        + " AUROC is the chance that a bad image, or a defect's pixel, scores above a good one." * bool(named)
    )
    header = ["bar", "bad images missed", "good images rejected", ""]
    return Table(f"Missed against rejected (95% intervals{named})", note, header, rows, words=(3,))


def methods(results: ComparisonRound) -> list[Table]:
    """One split has no spread."""

    def rows(found: list[MethodResult]) -> list[Row]:
        return [
            Row(
                [
                    one.name,
                    percent(one.accuracy),
                    *[f"± {100 * one.spread:.1f}"] * has_spread,
                    f"{one.seconds:.2f}",
                ],
                one.accuracy,
            )
            for one in sorted(found, key=lambda one: -one.accuracy)
        ]

    has_spread, size = results.splits > 1, results.train_per_class
    header = ["accuracy", *["spread"] * has_spread, "seconds"]
    title = f"{counted(size, 'training image')} a class" if size else "Given splits"
    shared = f"shared features and kernels took {results.kernel_seconds:.1f} s a split"
    title += f", {counted(results.splits, 'split')} ({shared})"
    note = "The mean class accuracy" + ", its standard deviation over the splits," * has_spread
    return [
        Table(title, f"{note} and processor time a split.", ["method", *header], rows(results.methods)),
        Table("Each feature alone", "", ["feature", *header], rows(results.single_features)),
    ]


def training_facts(summary: TrainingSummary) -> list[str]:
    """The sentences that say what a model was made from."""
    kinds = {"classes": " in " + counted(len(summary.classes), "class", "classes")}
    kinds["tags"] = " with " + counted(len(summary.classes), "tag")
    facts = [f"{counted(summary.images, 'image')}{kinds.get(summary.task, '')}."]
    if summary.related_groups:
        groups = counted(summary.related_groups, "group")
        facts.append(
            f"{summary.related_images:,} are copies or related shots, in {groups}. A group is held out whole."
        )
    facts.append(f"Preset {summary.preset}, size {summary.size}, seed {summary.seed}.")
    if summary.inspection and summary.inspection.experts:
        facts.append(f"Experts kept: {', '.join(summary.inspection.experts)}.")
    return facts

"""The tables that the terminal and the pages both show. A table without rows is not shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from featcomb_app.analysis.results import ComparisonRound, MethodResult
from featcomb_app.inspection.decision import Inspection
from featcomb_app.learning.targets.metrics import TagFigures, Threshold, Tradeoff
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.tasks.evaluations import ClassEvaluation
from featcomb_app.tasks.registry import TASKS
from featcomb_app.text import counted, percent, span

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
    is_measured = summary.estimated_accuracy is not None or bool(summary.learning_curve)
    for count, point in enumerate(summary.curves.get(summary.order, []), 1):
        score, is_kept = scores[point.feature], point.feature in summary.selected
        curve = [percent(point.accuracy), f"{point.log_loss:.3f}"] if is_measured else ["-", "-"]
        mark = " ".join(["kept"] * is_kept + ["peak"] * (count == summary.peak and is_measured))
        cells = [point.feature, f"{score.dominant_set_score:.3f}", percent(score.accuracy), *curve, mark]
        rows.append(Row(cells, is_marked=is_kept))
    note = (
        f"The held-out {TASKS[summary.task].metric} of each feature alone, and together with those above it. "
        "These are optimistic, as the features were chosen by them. The score is the IAC paper's."
    )
    header = ["feature", "score", "alone", "so far", TASKS[summary.task].loss, ""]
    return Table(f"Features added in {summary.order} order", note, header, rows, words=(0, 5))


def kept_features(summary: TrainingSummary) -> Table:
    selected = (one for one in summary.features if one.name in summary.selected)
    scores = sorted(selected, key=lambda one: -one.weight)
    rows = [Row([one.name, percent(one.weight), one.description]) for one in scores]
    note = f"It tried {counted(len(summary.features), 'feature')} and kept {len(rows)}."
    if len(rows) < summary.peak:
        note += " Of those up to the peak, it dropped any that cost more time than they were worth."
    return Table("Kept", note, ["feature", "weight", "looks at"], rows, words=(0, 2))


def robustness(summary: TrainingSummary) -> Table:
    unchanged = summary.learning_curve[-1:] if summary.drift else []
    rows = [Row(["none", percent(one.accuracy), ""], one.accuracy) for one in unchanged]
    for one in summary.drift:
        remark = "the labels depend on it" if one.matters else "sensitive" if one.is_sensitive else ""
        rows.append(Row([one.kind, percent(one.accuracy), remark], one.accuracy, bool(remark)))
    note = (
        "What a slight change in the camera does, measured on augmented copies of held-out images. A kind is "
        "marked sensitive if it costs more than chance would explain."
    )
    header = ["change", TASKS[summary.task].metric, ""]
    return Table("Robustness to camera drift", note, header, rows, words=(0, 2))


def recalls(summary: TrainingSummary) -> Table:
    rows = []
    for one in summary.per_class:
        taken_for = ", ".join(f"{name} ({count})" for name, count in one.confusions.items())
        rows.append(Row([one.name, counted(one.images), _share(one.recall), taken_for], one.recall))
    note = "The share of each class's images that got the right label from a model that had not seen them."
    header = ["class", "images", "recall", "taken for"]
    return Table("Held-out recall, weakest class first", note, header, _weakest_first(rows), words=(0, 3))


def class_scores(result: ClassEvaluation) -> Table:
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
    rows = []
    for name, one in (figures.per_tag if figures else {}).items():
        shares = [
            *map(percent, (one.threshold, one.precision, one.recall, one.f1)),
            _share(one.average_precision),
        ]
        rows.append(Row([name, counted(one.images), *shares], one.average_precision))
    note = (
        "A tag is given from its threshold up. Precision is how often that is right, and recall how many of "
        "its images are found. Average precision says how well they are ranked first, whatever the threshold."
    )
    header = ["tag", "images", "threshold", "precision", "recall", "F1", "average precision"]
    return Table("Tags, weakest first", note, header, _weakest_first(rows))


def thresholds(found: list[Threshold]) -> Table:
    """A model of format 1 has no counts, and its shares include the unfamiliar images."""
    has_counts = all(one.images is not None for one in found)
    rows = []
    for one in found:
        count = [counted(one.images or 0)] if has_counts else []
        rows.append(Row([f"{one.confidence:.0%}", *count, percent(one.kept), percent(one.accuracy)]))
    title = "What --min-confidence buys" + " (unfamiliar images are never kept)" * has_counts
    note = "A higher threshold leaves more images for a person to check, and the rest are more often right."
    return Table(title, note, ["confidence", *["images"] * has_counts, "kept", "accuracy"], rows, words=())


def tradeoffs(found: Inspection | ClassEvaluation | None) -> Table:
    def rate(value: float | None, interval: tuple[float, float] | None) -> str:
        return f"{percent(value)} ({span(interval)})" if interval else UNMEASURED

    def row(one: Tradeoff) -> Row:
        rates = rate(one.missed, one.missed_interval), rate(one.rejected, one.rejected_interval)
        return Row([f"{one.bar:.2f}", *rates, "this model" * (one is chosen)], is_marked=one is chosen)

    chosen, others = (found.operating_point, found.tradeoffs) if found else (None, [])
    rows = [row(one) for one in sorted(filter(None, [*others, chosen]), key=lambda one: one.bar)]
    areas = {"AUROC": getattr(found, "auroc", None), "pixel AUROC": getattr(found, "pixel_auroc", None)}
    named = "".join(f"; {name} {percent(area)}" for name, area in areas.items() if area is not None)
    note = (
        "A score above the threshold rejects an image. Training sets it by --max-missed or --max-rejected."
        + " AUROC is the chance that a bad image, or a defect's pixel, scores above a good one." * bool(named)
    )
    header = ["threshold", "bad images missed", "good images rejected", ""]
    return Table(f"Missed against rejected (95% intervals{named})", note, header, rows, words=(3,))


def methods(results: ComparisonRound) -> list[Table]:
    """One split has no spread."""

    def row(one: MethodResult) -> Row:
        spread = [f"± {100 * one.spread:.1f}"] if has_spread else []
        return Row([one.name, percent(one.accuracy), *spread, f"{one.seconds:.2f}"], one.accuracy)

    def rows(found: list[MethodResult]) -> list[Row]:
        return list(map(row, sorted(found, key=lambda one: -one.accuracy)))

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
    facts = [TASKS[summary.task].extent(summary.images, summary.classes)]
    if summary.related_groups:
        groups = counted(summary.related_groups, "group")
        facts.append(
            f"{summary.related_images:,} are copies or near-duplicates, in {groups}. Each is held out whole."
        )
    facts.append(f"Preset {summary.preset}, size {summary.size}, seed {summary.seed}.")
    if summary.inspection and summary.inspection.experts:
        facts.append(f"Ensemble members: {', '.join(summary.inspection.experts)}.")
    return facts

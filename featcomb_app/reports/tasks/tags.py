"""The words for tags."""

from featcomb_app.learning.targets.metrics import TagFigures
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports import tables
from featcomb_app.reports.advice.advice import Figure
from featcomb_app.reports.advice.phrases import not_in_figure, too_small
from featcomb_app.reports.context import Context
from featcomb_app.reports.tables import Table
from featcomb_app.reports.tasks.report import WEAK, Findings, TaskReport
from featcomb_app.tasks.evaluations import TagEvaluation
from featcomb_app.text import counted, percent


class TagReport(TaskReport):
    template = "evaluation_tags.html"

    def of_training(self, summary: TrainingSummary) -> Findings | None:
        return _findings(summary.tags, "Estimated mean average precision") if summary.tags else None

    def of_evaluation(self, result: TagEvaluation, context: Context) -> Findings:
        return _findings(result, "Mean average precision")

    def tables(self, result: TagEvaluation) -> list[Table]:
        return [tables.tag_scores(result)]


def _findings(figures: TagFigures, name: str) -> Findings:
    measured = {tag: one for tag, one in figures.per_tag.items() if one.f1 is not None}
    if not measured:
        return Findings(Figure(name, "unknown"), [], ["Too few images have each tag to measure anything."])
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
    figure = Figure(name, percent(figures.mean_average_precision), detail)
    return Findings(figure, caveats, verdict, weakest if is_weak else "")

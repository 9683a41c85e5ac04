"""The words for a number."""

from collections.abc import Iterator

from featcomb_app.learning.targets.metrics import NumberFigures
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports.advice.advice import Figure, Step
from featcomb_app.reports.context import Context
from featcomb_app.reports.tasks.report import Findings, TaskReport
from featcomb_app.tasks.evaluations import NumberAnswer, NumberEvaluation
from featcomb_app.text import amount, percent

LARGEST_ERRORS = 20
#: The least share of the 90% intervals that should hold the true value.
LEAST_COVERAGE = 0.8


class NumberReport(TaskReport):
    template = "evaluation_number.html"

    def of_training(self, summary: TrainingSummary) -> Findings | None:
        return _findings(summary.number, "Estimated mean absolute error") if summary.number else None

    def of_evaluation(self, result: NumberEvaluation, context: Context) -> Findings:
        return _findings(result, "Mean absolute error")

    def steps(self, result: NumberEvaluation, weakest: str, where: str) -> Iterator[Step]:
        if any(not one.low <= one.label <= one.high for one in result.answers):
            yield Step(f"Look at the largest errors, where the label may be what is wrong. {where}")

    def worst(self, result: NumberEvaluation) -> list[NumberAnswer]:
        return result.answers[:LARGEST_ERRORS]


def _findings(figures: NumberFigures, name: str) -> Findings:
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
    if figures.r2 is not None:
        detail += f"; R² {figures.r2:.3f}"
    return Findings(Figure(name, amount(error), detail), [], verdict)

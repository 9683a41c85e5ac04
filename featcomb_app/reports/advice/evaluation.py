"""What a model's results on new images mean."""

from collections.abc import Iterator

from featcomb_app.labelling.drift import MANY_UNFAMILIAR
from featcomb_app.reports.advice.advice import Advice, Step, advice
from featcomb_app.reports.context import Context
from featcomb_app.reports.tasks import REPORTS
from featcomb_app.tasks.evaluations import Evaluation
from featcomb_app.text import counted, listed, percent


def of_evaluation(result: Evaluation, context: Context) -> Advice:
    found = REPORTS[result.task].of_evaluation(result, context)
    if _are_many_unfamiliar(result):
        found.verdict.append(
            f"{percent(result.unfamiliar / result.images, 0)} of the images are unfamiliar to it."
        )
    caveats = [*_left_out(result), *found.caveats]
    return advice(found.figure, caveats, found.verdict, _steps(result, found.weakest, context))


def _are_many_unfamiliar(result: Evaluation) -> bool:
    return result.unfamiliar >= max(3, MANY_UNFAMILIAR * result.images)


def _left_out(result: Evaluation) -> Iterator[str]:
    if result.unknown_classes:
        yield REPORTS[result.task].left_out(result)
    if result.trained_on:
        related = f", or near-duplicates of those ({result.related_shots:,})" * bool(result.related_shots)
        yield f"Left out: {counted(result.trained_on, 'image')} that the model was trained on{related}."
    if result.skipped:
        yield f"Left out: {counted(len(result.skipped), 'file')} that could not be read."


def _steps(result: Evaluation, weakest: str, context: Context) -> Iterator[Step]:
    if result.unknown_classes:
        yield Step(f"Train again with images of {listed(result.unknown_classes)}.")
    if _are_many_unfamiliar(result):
        yield Step("Check the camera and the light, or add images like these to the training data.")
    where = "The report shows them." if context.report else "--report OUT.html shows them."
    yield from REPORTS[result.task].steps(result, weakest, where)

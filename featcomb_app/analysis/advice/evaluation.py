"""What a model's results on new images mean."""

from collections.abc import Iterator

import numpy as np

from featcomb_app.analysis.advice import figures
from featcomb_app.analysis.advice.advice import Advice, Inputs, Step, advice
from featcomb_app.analysis.results import AnyEvaluation, Evaluation, NumberEvaluation, TagEvaluation
from featcomb_app.learning.targets.metrics import accuracy_interval
from featcomb_app.text import counted, listed, percent

#: From this share up, unfamiliar images are a sign that something has changed.
MANY_UNFAMILIAR = 0.15


def of_evaluation(result: AnyEvaluation, inputs: Inputs) -> Advice:
    weakest, caveats = "", list[str]()
    if isinstance(result, TagEvaluation):
        figure, caveats, verdict, weakest = figures.tags_in_words(result, "Mean average precision")
    elif isinstance(result, NumberEvaluation):
        figure, verdict = figures.number_in_words(result, "Mean absolute error")
    else:
        sizes, mean = {name: one.images for name, one in result.per_class.items()}, result.mean_class_accuracy
        weights = np.concatenate([np.full(size, 1 / size / len(sizes)) for size in sizes.values()])
        interval = accuracy_interval(mean, weights, np.arange(len(weights)))
        figure = figures.accuracy_figure("Accuracy", mean, interval, result.accuracy)
        caveats = [figures.too_small(sizes)]
        if absent := [name for name in result.classes if name not in sizes]:
            caveats.append(f"Not tested, as there is no image of it: {listed(absent)}.")
        weakest, sentence = figures.weakest_class(
            {k: one.recall for k, one in result.per_class.items()}, sizes
        )
        verdict = figures.accuracy_verdict(mean, interval, len(result.classes), result.operating_point)
        verdict += [_broken_promise(result, inputs), sentence * (result.task != "anomaly")]
        if result.peak_on_defect is not None:
            verdict.append(
                f"The map's peak is on the defect in {percent(result.peak_on_defect, 0)} of images."
            )
        estimate = inputs.trained and inputs.trained.accuracy_interval
        if estimate and not absent and interval[1] < estimate[0]:
            verdict.append("That is worse than training estimated, so these images differ from those.")
    if _are_many_unfamiliar(result):
        verdict.append(f"{percent(result.unfamiliar / result.images, 0)} of the images are unfamiliar to it.")
    return advice(figure, [*_left_out(result), *caveats], verdict, _steps(result, weakest, inputs))


def _broken_promise(result: Evaluation, inputs: Inputs) -> str:
    if (point := result.operating_point) and inputs.trained and (asked := inputs.trained.inspection):
        rates = {"misses": (asked.max_missed, point.missed), "rejects": (asked.max_rejected, point.rejected)}
        for verb, (most, found) in rates.items():
            if most and found and found > most:
                return f"Here it {verb} more than the {100 * most:g}% that it was trained for."
    return ""


def _are_many_unfamiliar(result: AnyEvaluation) -> bool:
    return result.unfamiliar >= max(3, MANY_UNFAMILIAR * result.images)


def _left_out(result: AnyEvaluation) -> Iterator[str]:
    if isinstance(result, Evaluation) and (unknown := sum(result.unknown_classes.values())):
        share = unknown / (unknown + result.images)
        yield (
            f"Left out: {counted(unknown, 'image')} ({percent(share, 0)}) of "
            f"{listed(result.unknown_classes)}, which the model never saw. "
            f"With those as mistakes, {percent(result.accuracy * (1 - share))} of the images are right."
        )
    elif result.unknown_classes:
        tags = listed(f"{tag} ({counted(count, 'image')})" for tag, count in result.unknown_classes.items())
        yield f"Left out: {tags}, which the model never saw."
    if result.trained_on:
        related = f", or related shots of those ({result.related_shots:,})" * bool(result.related_shots)
        yield f"Left out: {counted(result.trained_on, 'image')} that the model was trained on{related}."
    if result.skipped:
        yield f"Left out: {counted(len(result.skipped), 'file')} that could not be read."


def _steps(result: AnyEvaluation, weakest: str, inputs: Inputs) -> Iterator[Step]:
    if result.unknown_classes:
        yield Step(f"Train again with images of {listed(result.unknown_classes)}.")
    if _are_many_unfamiliar(result):
        yield Step("Check the camera and the light, or add images like these to the training data.")
    where = "The report shows them." if inputs.report else "--report OUT.html shows them."
    if isinstance(result, NumberEvaluation):
        if any(not one.low <= one.label <= one.high for one in result.answers):
            yield Step(f"Look at the largest errors, where the label may be what is wrong. {where}")
        return
    if result.task == "anomaly" and result.mistakes:
        yield Step(f"Look at where the maps point in the mistakes. {where}")
        yield Step("To trade misses for rejections, train with --max-rejected, or with bad images too.")
        return
    if weakest:
        yield Step(f"Add training images of {weakest}.")
    if result.mistakes:
        yield Step(f"Look at the surest mistakes, where the label may be what is wrong. {where}")
    if isinstance(result, Evaluation):
        yield from figures.confidence_steps(result.thresholds)
        if small := figures.small_ones({name: one.images for name, one in result.per_class.items()}):
            yield Step(f"For a firmer figure, test more images of {small}.")

"""How far to trust a new model, and how to make it better."""

from collections.abc import Iterator

from featcomb_app.analysis.results import SMALL_CLASS
from featcomb_app.inspection.decision import Inspection
from featcomb_app.inspection.thresholds import images_needed
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports.advice.advice import Advice, Figure, Step, advice
from featcomb_app.reports.advice.phrases import confidence_steps, small_ones
from featcomb_app.reports.context import Context
from featcomb_app.reports.tasks import REPORTS
from featcomb_app.reports.tasks.report import WEAK
from featcomb_app.tasks.registry import TASKS
from featcomb_app.text import counted, listed

#: What the last step of the learning curve must gain for more images to be worth getting.
WORTHWHILE_GAIN = 0.015
#: With fewer images, a flat learning curve may be noise.
ENOUGH_IMAGES = 100
#: Above this, there is nothing left to mend.
NEARLY_PERFECT = 0.98
#: What a person can do about each kind of drift.
REMEDIES = {
    "blur": "the focus",
    "noise": "the light and the sensor's gain",
    "recompression": "the JPEG quality",
    "resampling": "the resolution",
    "exposure": "the exposure",
    "colour cast": "the white balance",
}


def of_training(summary: TrainingSummary, context: Context) -> Advice:
    if (found := REPORTS[summary.task].of_training(summary)) is None:
        why = "Accuracy can't be estimated, as no image can be held out. Near-duplicates count as one image."
        step = Step(f"Add images that are unrelated to these: {SMALL_CLASS} or more of each kind.")
        return advice(Figure("Estimated accuracy", "unknown"), [], [why], [step])
    caveats, verdict = found.caveats, found.verdict
    if summary.inspection and not summary.inspection.is_promised:
        caveats.append("There are too few images to promise the rate that was asked for.")
    if sensitive := [one.kind for one in summary.drift if one.is_sensitive and not one.matters]:
        verdict.append(f"It is sensitive to {listed(sensitive, 6)}.")
    if used := [one.kind for one in summary.drift if one.matters]:
        verdict.append(
            f"Your labels seem to differ in {listed(used, 6)}, so the model uses that to tell them apart."
        )
    verdict.append(_learning_curve_verdict(summary))
    return advice(found.figure, caveats, verdict, _steps(summary, found.weakest, context))


def _sizes(summary: TrainingSummary) -> dict[str, int]:
    tags = summary.tags.per_tag if summary.tags else {}
    return {one.name: one.images for one in summary.per_class} | {tag: tags[tag].images for tag in tags}


def _gain(summary: TrainingSummary) -> float | None:
    """Of the learning curve's last step; None if there is none, or little is left to gain."""
    curve = summary.learning_curve
    if len(curve) < 2 or curve[-1].accuracy >= NEARLY_PERFECT:
        return None
    return curve[-1].accuracy - curve[-2].accuracy


def _learning_curve_verdict(summary: TrainingSummary) -> str:
    if (gain := _gain(summary)) is None:
        return ""
    fewer, all_of_them = (counted(point.images) for point in summary.learning_curve[-2:])
    step = f"going from {fewer} to {all_of_them} gained"
    if gain < WORTHWHILE_GAIN and summary.images < ENOUGH_IMAGES:
        return "There are too few images to tell whether more would help."
    if gain < WORTHWHILE_GAIN:
        return f"More images like these may help little: {step} next to nothing."
    return f"More images should help: {step} {100 * gain:.0f} points of {TASKS[summary.task].metric}."


def _steps(summary: TrainingSummary, weakest: str, context: Context) -> Iterator[Step]:
    if summary.inspection:
        yield from _inspection_steps(summary.inspection, not TASKS[summary.task].is_supervised)
    if small := small_ones(_sizes(summary)):
        yield Step(f"Add images of {small}: each needs {SMALL_CLASS} at least.")
    kinds = [one.kind for one in summary.drift if one.is_sensitive or one.matters]
    if moving := [REMEDIES.get(kind, kind) for kind in kinds]:
        yield Step(f"Keep these as they were for the training images: {'; '.join(moving)}.")
    if (_gain(summary) or 0) >= WORTHWHILE_GAIN and not small:
        yield Step(f"Add more images{f', first of {weakest}' * bool(weakest)}, and train again.")
    audit = context.audit_command("--report", "audit.html")
    for one in summary.per_class:
        if one.name == weakest and one.confusions:
            other, count = max(one.confusions.items(), key=lambda item: item[1])
            times = counted(count, "time")
            yield Step(f"Check the labels of {weakest}, which was taken for {other} {times}:", audit)
    curve = summary.learning_curve
    figure = curve[-1].accuracy if curve else summary.estimated_accuracy
    if figure is not None and figure < NEARLY_PERFECT:
        if not (summary.per_class and weakest):
            yield Step("Look for wrong labels:", audit)
        if summary.preset == "fast":
            yield Step("Train with --preset default, which is slower but tries more features.")
    yield from confidence_steps(summary.thresholds)
    yield Step(
        "Confirm it on labelled images from another day or batch:",
        context.model_command("evaluate", "NEW-DATA"),
    )


def _inspection_steps(inspection: Inspection, is_anomaly: bool) -> Iterator[Step]:
    if inspection.suspects:
        yield Step(
            f"Check these, which were given as good but look defective: {listed(inspection.suspects)}."
        )
    point, rate = inspection.operating_point, inspection.max_missed or inspection.max_rejected
    if rate and not inspection.is_promised:
        kind, needed = "bad" if inspection.max_missed else "good", images_needed(rate)
        yield Step(f"Add {kind} images: to promise {100 * rate:g}% takes {needed:,} that are unrelated.")
    elif point and point.missed is None and is_anomaly:
        yield Step("Add a few images of real defects, in a folder beside the good ones, and train again.")
    elif point and not rate and (point.missed or 0) > 1 - WEAK:
        yield Step("If a missed defect costs more than a rejected good part, train with --max-missed 5%.")

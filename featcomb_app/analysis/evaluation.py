"""How a model does on labelled images that are new to it."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featcomb_app.analysis import results
from featcomb_app.analysis.inspection import inspection_figures
from featcomb_app.datasets.examples import Dataset, Example, Tags, label_text
from featcomb_app.datasets.good_class import sounds_good
from featcomb_app.errors import FeatcombError
from featcomb_app.images.survey import say_which_plane
from featcomb_app.learning.groups import first_alike, joined
from featcomb_app.learning.related.search import find_matches, find_related
from featcomb_app.learning.targets import metrics
from featcomb_app.learning.targets.number import NumberCalibration
from featcomb_app.learning.targets.tags import TagCalibration
from featcomb_app.model.prediction import Prediction
from featcomb_app.model.predictor import Predictor, Request
from featcomb_app.parallel.workers import Workers
from featcomb_app.training.targets import tag_marks
from featcomb_app.training.training_set import readable

logger = logging.getLogger(__name__)

#: An image's similarity to itself is 1, but for rounding.
SAME_IMAGE = 0.9999

Answered = list[tuple[Example, Prediction]]


def evaluate(predictor: Predictor, dataset: Dataset, workers: Workers) -> results.AnyEvaluation:
    model, task = predictor.model, predictor.summary.task
    examples, unknown = _of_known_classes(dataset.examples, predictor)
    say_which_plane([example.source for example in examples])
    found, skipped = readable(examples, model.recipe.view, workers, None, keep=False)

    known, related = model.training.fingerprints, 0
    fingerprints, is_seen = np.array([scan.fingerprint for _, scan in found]), np.zeros(len(found), bool)
    if len(known):
        with workers.stage("Looking for training images"):
            matches = find_matches(fingerprints, known, workers.map)
        is_seen = (matches.row >= 0) & ~np.isin(matches.row, model.training.crowded)
        is_seen |= np.isin(
            first_alike(row.tobytes() for row in [*known, *fingerprints])[len(known) :], range(len(known))
        )
        related = int((is_seen & ~matches.is_copy).sum())
    # A model of format 1 knows its training images by their features alone.
    request = Request(
        top=1, explain=not len(known), evidence=any(example.mask is not None for example in examples)
    )
    rows = np.flatnonzero(~is_seen).tolist()
    predictions = dict(
        zip(rows, predictor.stream([found[row][0].source for row in rows], request, workers), strict=True)
    )
    rows = [
        row
        for row, one in predictions.items()
        if one.status != "error"
        and not (one.explanation and one.explanation.neighbours[0].similarity > SAME_IMAGE)
    ]
    answered = [(found[row][0], predictions[row]) for row in rows]
    if not answered:
        raise FeatcombError(
            f"The model was trained on all {len(found)} of these images, or on related shots of them. "
            "Evaluate it on images that were held back; featcomb inspect shows its own estimate."
        )
    if seen := len(found) - len(answered):
        logger.warning(
            "Left out %d of %d images: the model was trained on them, or on related shots.", seen, len(found)
        )
    basis: dict[str, Any] = {
        "task": task,
        "images": len(answered),
        "unfamiliar": sum(one.status == "unfamiliar" for _, one in answered),
        "trained_on": seen,
        "related_shots": related,
        "unknown_classes": unknown,
        "skipped": skipped,
    }
    if isinstance(calibration := model.calibration, TagCalibration):
        return _tags(answered, predictor.classes, calibration.thresholds, basis)
    if isinstance(calibration, NumberCalibration):
        return _numbers(answered, calibration.most is not None, basis)
    if predictor.summary.inspection:
        groups = joined(
            find_related(fingerprints[rows], workers.map).groups,
            first_alike(one.group for one, _ in answered),
        )
        basis |= inspection_figures(answered, groups.tolist(), predictor.summary)
    return _classes(answered, predictor.classes, basis)


def _of_known_classes(
    examples: Sequence[Example], predictor: Predictor
) -> tuple[Sequence[Example], dict[str, int]]:
    if not (classes := predictor.classes):
        return examples, {}
    if predictor.summary.task == "anomaly" and (inspection := predictor.summary.inspection):
        is_good = [one.label == inspection.good or sounds_good(str(one.label)) for one in examples]
        return [replace(one, label=classes[good]) for one, good in zip(examples, is_good, strict=True)], {}
    counts = Counter(
        name
        for one in examples
        for name in (sorted(one.label.present) if isinstance(one.label, Tags) else [str(one.label)])
    )
    unknown = {name: count for name, count in counts.items() if name not in set(classes)}
    if unknown and len(unknown) == len(counts):
        raise FeatcombError(
            f"The data's classes ({', '.join(list(unknown)[:5])}) are not the model's "
            f"({', '.join(classes[:5])}). Classes are matched by name."
        )
    for name, count in unknown.items():
        if predictor.summary.task == "tags":
            logger.warning(
                "The model never saw the tag %s, which %d image(s) have. It is in no figure.", name, count
            )
        else:
            logger.warning("The model never saw the class %s, so its %d image(s) are left out.", name, count)
    return [example for example in examples if example.label not in unknown], unknown


def _mistakes(answered: Answered, is_wrong: NDArray) -> list[results.Mistake]:
    mistakes = [
        results.Mistake(str(example), label_text(example.label), str(one.label), one.confidence or 0.0)
        for (example, one), wrong in zip(answered, is_wrong, strict=True)
        if wrong
    ]
    return sorted(mistakes, key=lambda one: -one.confidence)


def _tags(
    answered: Answered, names: list[str], bars: list[float], basis: dict[str, Any]
) -> results.TagEvaluation:
    marks = tag_marks([example.label for example, _ in answered], names)
    probabilities = np.array([[one.top[name] for name in names] for _, one in answered])
    figures = metrics.tag_figures(marks, probabilities, names, bars, np.ones(len(names), bool))
    is_wrong = (np.isfinite(marks) & ((probabilities >= bars) != marks)).any(axis=1)
    return results.TagEvaluation(**basis, **vars(figures), mistakes=_mistakes(answered, is_wrong))


def _numbers(answered: Answered, are_grades: bool, basis: dict[str, Any]) -> results.NumberEvaluation:
    labels = np.array([example.label for example, _ in answered], float)
    values = np.array([(one.value, one.low, one.high) for _, one in answered], float)
    worst_first = [
        results.NumberAnswer(str(answered[at][0]), float(labels[at]), *values[at].tolist())
        for at in np.argsort(-np.abs(values[:, 0] - labels), kind="stable")
    ]
    figures = metrics.number_figures(labels, values, are_grades=are_grades)
    return results.NumberEvaluation(**basis, **vars(figures), answers=worst_first)


def _classes(answered: Answered, classes: list[str], basis: dict[str, Any]) -> results.Evaluation:
    numbers: dict[object, int] = {name: number for number, name in enumerate(classes)}
    labels, predicted = np.array(
        [(numbers[example.label], numbers[one.label]) for example, one in answered]
    ).T
    confidences, correct = np.array([one.confidence for _, one in answered]), labels == predicted
    confusion = metrics.confusion_matrix(labels, predicted, len(classes))
    return results.Evaluation(
        **basis,
        accuracy=float(correct.mean()),
        mean_class_accuracy=metrics.mean_class_accuracy(labels, predicted),
        per_class={classes[label]: _class_scores(confusion, label) for label in np.unique(labels)},
        classes=classes,
        confusion=confusion.tolist(),
        calibration_error=metrics.calibration_error(confidences, correct),
        calibration=[
            results.CalibrationBin(float(confidence), float(accuracy), int(count))
            for confidence, accuracy, count in zip(
                *metrics.calibration_bins(confidences, correct), strict=True
            )
        ],
        thresholds=metrics.thresholds(
            confidences, correct, np.array([one.status != "unfamiliar" for _, one in answered])
        ),
        mistakes=_mistakes(answered, ~correct),
    )


def _class_scores(confusion: NDArray, label: int) -> results.ClassScores:
    right, images, claimed = (
        int(cells.sum()) for cells in (confusion[label, label], confusion[label], confusion[:, label])
    )
    return results.ClassScores(
        images, right / claimed if claimed else None, right / images, 2 * right / (images + claimed)
    )

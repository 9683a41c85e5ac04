"""How a model does on labelled images."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from featcomb_app.analysis.results import CalibrationBin, ClassScores, Evaluation, Mistake
from featcomb_app.datasets.examples import Example
from featcomb_app.errors import FeatcombError
from featcomb_app.learning.targets import metrics
from featcomb_app.model.prediction import Skipped
from featcomb_app.model.predictor import Predictor, Request
from featcomb_app.parallel.workers import Workers

logger = logging.getLogger(__name__)

#: An image's similarity to itself is 1, but for rounding.
SAME_IMAGE = 0.9999


def evaluate(predictor: Predictor, images: Sequence[Example], workers: Workers) -> Evaluation:
    classes = predictor.classes
    numbers = {name: number for number, name in enumerate(classes)}
    unknown = Counter(image.label for image in images if image.label not in numbers)
    known = [image for image in images if image.label in numbers]
    if not known:
        raise FeatcombError(
            f"The data's classes ({', '.join(list(unknown)[:5])}) are not the model's "
            f"({', '.join(classes[:5])}). Classes are matched by name."
        )
    for name, count in unknown.items():
        logger.warning("The model never saw the class %s, so its %d image(s) are left out.", name, count)

    answers, skipped, seen = [], [], 0
    predictions = predictor.stream([image.source for image in known], Request(top=1, explain=True), workers)
    for image, prediction in zip(known, predictions, strict=True):
        if prediction.confidence is None:
            logger.warning("Skipped %s: %s", prediction.path, prediction.note)
            skipped.append(Skipped(prediction.path, prediction.note))
        else:
            answers.append(Mistake(prediction.path, image.label, prediction.label, prediction.confidence))
        if prediction.explanation:
            seen += prediction.explanation.neighbours[0].similarity > SAME_IMAGE
    if not answers:
        raise FeatcombError(f"None of the {len(known)} images could be read.")
    if seen:
        logger.warning(
            "The model was trained on %d of these %d images, which flatters it.", seen, len(answers)
        )

    labels = np.array([numbers[answer.label] for answer in answers])
    predicted = np.array([numbers[answer.predicted] for answer in answers])
    confidences, correct = np.array([answer.confidence for answer in answers]), labels == predicted
    confusion = metrics.confusion_matrix(labels, predicted, len(classes))
    return Evaluation(
        images=len(answers),
        accuracy=float(correct.mean()),
        mean_class_accuracy=metrics.mean_class_accuracy(labels, predicted),
        per_class={classes[label]: _class_scores(confusion, label) for label in np.unique(labels)},
        classes=classes,
        confusion=confusion.tolist(),
        calibration_error=metrics.calibration_error(confidences, correct),
        calibration=[
            CalibrationBin(float(confidence), float(accuracy), int(count))
            for confidence, accuracy, count in zip(
                *metrics.calibration_bins(confidences, correct), strict=True
            )
        ],
        thresholds=metrics.thresholds(confidences, correct, np.ones(len(answers))),
        mistakes=sorted(
            (one for one in answers if one.label != one.predicted), key=lambda one: -one.confidence
        ),
        trained_on=seen,
        unknown_classes=dict(unknown),
        skipped=skipped,
    )


def _class_scores(confusion: np.ndarray, label: int) -> ClassScores:
    right, images, claimed = (
        int(confusion[label, label]),
        int(confusion[label].sum()),
        int(confusion[:, label].sum()),
    )
    return ClassScores(
        images, right / claimed if claimed else None, right / images, 2 * right / (images + claimed)
    )

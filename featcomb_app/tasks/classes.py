"""Classification, with one class an image; and anomaly detection, whose classes are good and anomaly."""

import logging
from collections.abc import Collection, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.errors import FeatcombError
from featcomb_app.learning.targets import metrics
from featcomb_app.learning.targets.classes import ClassCalibration, ClassTarget, balanced_weights
from featcomb_app.presets import TaskName
from featcomb_app.tasks.evaluations import CalibrationBin, ClassEvaluation, ClassScores
from featcomb_app.tasks.labels import Label, clean_label
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.task import Cell, HeldOut, Task, Tested
from featcomb_app.text import percent

logger = logging.getLogger(__name__)

MOST_CLASSES = 5000
CONFUSIONS_SHOWN = 3


class Classification(Task):
    name: ClassVar[TaskName] = "classes"
    nouns = "class", "classes"
    metric = "mean class accuracy"
    calibration_type = ClassCalibration

    def parse(self, cells: Sequence[Cell], known: Collection[str] = (), delimiter: str = ",") -> list[Label]:
        return [clean_label(text) for text, _ in cells]

    def make_target(
        self, labels: Sequence[Label], groups: Indices, known: Sequence[str] = (), where: str = ""
    ) -> tuple[ClassTarget, list[str]]:
        names = sorted(set(map(str, labels)))
        if len(names) < 2 and self.is_supervised:
            found = f"only one class ({names[0]})" if names else "no class"
            raise FeatcombError(
                f"There is {found}{where}. A classifier needs at least two, one folder each. "
                "To learn from good images alone, use --task anomaly."
            )
        if (count := len(names)) > MOST_CLASSES:
            raise FeatcombError(
                f"There are {count} classes, and the limit is {MOST_CLASSES}. Check the labels."
            )
        names = list(dict.fromkeys([*names, *known]))
        return ClassTarget(_numbered(labels, names), groups, len(names)), names

    def estimate(self, held_out: HeldOut) -> dict[str, Any]:
        target, rows, names, predicted = held_out.target, held_out.rows, held_out.names, held_out.decided
        if len(unmeasured := np.setdiff1d(target.labels, target.labels[target.scorable])):
            logger.warning("%s", self.unmeasured([names[label] for label in unmeasured]))
        labels, sizes = target.labels[rows], np.bincount(target.labels[target.originals]).tolist()
        confusion = metrics.confusion_matrix(labels, predicted, len(names))
        per_class = [_class_recall(label, confusion[label], size, names) for label, size in enumerate(sizes)]
        if len(rows) == 0:
            return {"per_class": per_class}
        accuracy = metrics.mean_class_accuracy(labels, predicted)
        weights = balanced_weights(labels, np.ones(len(rows)))
        confidences = held_out.outputs[np.arange(len(rows)), predicted]
        return {
            "per_class": per_class,
            "estimated_accuracy": accuracy,
            "accuracy_interval": metrics.accuracy_interval(accuracy, weights, target.groups[rows]),
            "image_accuracy": float(np.mean(labels == predicted)),
            "thresholds": metrics.thresholds(confidences, labels == predicted, held_out.is_familiar),
        }

    def evaluate(self, tested: Tested, **common: Any) -> ClassEvaluation:
        names, predictions = tested.names, tested.predictions
        labels = _numbered(tested.labels, names)
        predicted = _numbered([one.label for one in predictions], names)
        confidences, correct = np.array([one.confidence for one in predictions]), labels == predicted
        is_familiar = np.array([one.status != "unfamiliar" for one in predictions])
        confusion = metrics.confusion_matrix(labels, predicted, len(names))
        bins = (values.tolist() for values in metrics.calibration_bins(confidences, correct))
        return ClassEvaluation(
            **common,
            accuracy=float(correct.mean()),
            mean_class_accuracy=metrics.mean_class_accuracy(labels, predicted),
            per_class={names[label]: _class_scores(confusion, label) for label in np.unique(labels)},
            classes=names,
            confusion=confusion.tolist(),
            calibration_error=metrics.calibration_error(confidences, correct),
            calibration=list(map(CalibrationBin, *bins)),
            thresholds=metrics.thresholds(confidences, correct, is_familiar),
            mistakes=tested.mistakes(~correct),
        )

    def describe(self, prediction: Prediction) -> str:
        """The label comes first, also where an inspection threshold has overruled the likeliest class."""
        shown = list({str(prediction.label): prediction.confidence, **prediction.top}.items())
        return ", ".join(f"{label} {percent(chance)}" for label, chance in shown[: len(prediction.top)])


class AnomalyDetection(Classification):
    name = "anomaly"
    metric = "good images that pass"
    is_supervised = False
    default_label = "good"

    @property
    def labelled_as(self) -> Task:
        return Classification()


def _numbered(labels: Sequence[Label], names: list[str]) -> Indices:
    numbers = {name: number for number, name in enumerate(names)}
    return np.array([numbers[str(label)] for label in labels], np.intp)


def _class_recall(label: int, taken_for: NDArray, size: int, names: list[str]) -> metrics.ClassRecall:
    others = [other for other in np.flatnonzero(taken_for) if other != label]
    commonest = sorted(others, key=lambda other: -taken_for[other])[:CONFUSIONS_SHOWN]
    recall = float(taken_for[label] / taken_for.sum()) if taken_for.any() else None
    confusions = {names[other]: int(taken_for[other]) for other in commonest}
    return metrics.ClassRecall(names[label], size, recall, confusions)


def _class_scores(confusion: NDArray, label: int) -> ClassScores:
    right = int(confusion[label, label])
    images, claimed = int(confusion[label].sum()), int(confusion[:, label].sum())
    precision = right / claimed if claimed else None
    return ClassScores(images, precision, right / images, 2 * right / (images + claimed))

"""Labelled images to a model."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.names import feature
from featcomb_app.datasets.examples import Example
from featcomb_app.learning.familiarity import Familiarity
from featcomb_app.learning.targets import metrics
from featcomb_app.learning.targets.classes import Task
from featcomb_app.learning.targets.softmax import Calibrator, balanced_weights, compressed
from featcomb_app.model.contents import Model
from featcomb_app.model.scoring import Scorer
from featcomb_app.model.summary import ClassRecall, CurvePoint, FeatureScore, TrainingSummary
from featcomb_app.parallel.workers import Workers
from featcomb_app.training.fitting import Fit, fit
from featcomb_app.training.novelty_detector import Lookout, train_lookout
from featcomb_app.training.options import Options
from featcomb_app.training.selecting import Study, study

logger = logging.getLogger(__name__)

CONFUSIONS_SHOWN = 3


def train_model(examples: Sequence[Example], options: Options, workers: Workers) -> Model:
    found = study(examples, options, workers)
    lookout = train_lookout(found, options.seed)
    fitted = fit(found, Scorer(lookout.machine), options.seed)
    images, task, rows = found.images, found.images.task, fitted.held_out_rows
    _report_limits(found)

    held_out = compressed(_unflattered(found, fitted))
    weights = balanced_weights(task.labels[rows], task.judged[rows])
    calibration = Calibrator(task.labels[rows], weights, task.class_sizes).fit(held_out)

    return Model(
        found.provider.recipe,
        fitted.machine,
        [images.examples[row].name for row in fitted.stored_rows],
        task.labels[fitted.stored_rows].tolist(),
        fitted.sketches,
        calibration,
        lookout.machine,
        _familiarity(task, fitted, lookout, calibration.levelled(held_out)),
        _summary(found, fitted, calibration.probabilities(held_out), weights, options.seed),
    )


def _unflattered(found: Study, fitted: Fit) -> Floats:
    """Held-out scores, less what an image gained by taking part in the selection."""
    _, among_held_out, among_sample = np.intersect1d(fitted.held_out_rows, found.sample, return_indices=True)
    scores = fitted.held_out.copy()
    scores[np.ix_(among_held_out, found.sample_classes)] -= found.selection.selection_bias[among_sample]
    return scores


def _familiarity(task: Task, fitted: Fit, lookout: Lookout, scores: Floats) -> Familiarity:
    """Fitted to the images that the lookout has not learned from, or that it can hold out."""
    rows, decoy_scores = fitted.held_out_rows, fitted.decoy_scores.copy()
    fair = ~np.isin(task.groups[rows], task.groups[lookout.rows])
    _, among_held_out, among_lookout = np.intersect1d(rows, lookout.rows, return_indices=True)
    decoy_scores[among_held_out], fair[among_held_out] = lookout.held_out[among_lookout], True
    fair &= task.judged[rows]
    return Familiarity.fit(
        scores[fair], fitted.resemblances[fair], decoy_scores[fair], task.labels[rows[fair]]
    )


def _report_limits(found: Study) -> None:
    images, task = found.images, found.images.task
    if repeats := len(task) - len(np.unique(images.copies)):
        logger.info("%d image(s) are copies of others, and are held out together with them.", repeats)
    if unjudged := [images.classes[label] for label in np.setdiff1d(task.labels, task.labels[task.judged])]:
        logger.warning(
            "Accuracy can't be estimated for a class with only one image, or one group of them: %s%s",
            ", ".join(unjudged[:10]),
            f" and {len(unjudged) - 10} more" if len(unjudged) > 10 else "",
        )


def _summary(
    found: Study, fitted: Fit, probabilities: NDArray, weights: NDArray, seed: int
) -> TrainingSummary:
    images, selection, names = found.images, found.selection, found.provider.names
    held = images.task.part(fitted.held_out_rows)
    predicted, judged = probabilities.argmax(axis=1), weights > 0
    correct = predicted == held.labels
    accuracy = min(1.0, float(weights @ correct)) if judged.any() else None
    confusion = metrics.confusion_matrix(held.labels[judged], predicted[judged], held.class_count)
    singles = selection.singles if accuracy is not None else None
    return TrainingSummary(
        preset=found.preset,
        seed=int(seed),
        images=len(images.task),
        classes=images.classes,
        selected=[part.name for part in found.parts],
        features=[
            FeatureScore(
                names[at],
                feature(names[at]).description,
                float(selection.powers[at]),
                singles[at].accuracy if singles else None,
                float(selection.weights[at]),
            )
            for at in range(len(names))
        ],
        curves={
            order: [
                CurvePoint(names[at], verdict.accuracy, verdict.log_loss)
                for at, verdict in zip(curve.order, curve.verdicts, strict=True)
            ]
            for order, curve in selection.curves.items()
        },
        order=selection.winner,
        peak=selection.peak,
        estimated_accuracy=accuracy,
        accuracy_interval=None
        if accuracy is None
        else metrics.accuracy_interval(accuracy, weights, held.groups),
        per_class=[
            _class_recall(label, confusion[label], int(size), images.classes)
            for label, size in enumerate(images.task.class_sizes)
        ],
        thresholds=metrics.thresholds(probabilities.max(axis=1), correct, weights) if judged.any() else [],
        size=found.provider.recipe.view.size,
        stored_images=len(fitted.stored_rows),
    )


def _class_recall(label: int, taken_for: NDArray, size: int, classes: list[str]) -> ClassRecall:
    others = [other for other in np.flatnonzero(taken_for) if other != label]
    commonest = sorted(others, key=lambda other: -taken_for[other])[:CONFUSIONS_SHOWN]
    recall = float(taken_for[label] / taken_for.sum()) if taken_for.any() else None
    return ClassRecall(
        classes[label], size, recall, {classes[other]: int(taken_for[other]) for other in commonest}
    )

"""What training found, from the held-out scores of the images themselves and never of their copies."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from extractors.names import feature
from featcomb_app.datasets.examples import Dataset
from featcomb_app.learning.pipeline import Learned
from featcomb_app.learning.targets import metrics
from featcomb_app.learning.targets.classes import balanced_weights
from featcomb_app.learning.targets.joining import Joining
from featcomb_app.learning.targets.number import NumberCalibration
from featcomb_app.learning.targets.operating_point import Scored, chosen_classes, not_good_scores
from featcomb_app.learning.targets.tags import TagCalibration, TagTarget
from featcomb_app.learning.targets.target import Target
from featcomb_app.model.contents import Part
from featcomb_app.model.summary import (
    ClassRecall,
    CurvePoint,
    FeatureScore,
    LearningPoint,
    TrainingSummary,
)
from featcomb_app.training.options import Options
from featcomb_app.training.preparing import Prepared
from featcomb_app.training.setting_the_bar import inspection_at

logger = logging.getLogger(__name__)

CONFUSIONS_SHOWN = 3


def outline(prepared: Prepared, options: Options, dataset: Dataset) -> TrainingSummary:
    """What is known before anything is learned."""
    images, group_sizes = prepared.images, np.bincount(prepared.images.relations.groups)
    return TrainingSummary(
        preset=prepared.preset,
        seed=options.seed,
        images=len(images.examples),
        classes=images.names,
        size=prepared.provider.recipe.view.size,
        task=options.chosen_task,
        target=list(dataset.target),
        related_groups=int((group_sizes > 1).sum()),
        related_images=int(group_sizes[group_sizes > 1].sum()),
    )


def summarise(
    prepared: Prepared,
    options: Options,
    dataset: Dataset,
    target: Target,
    learned: Learned,
    parts: list[Part],
    familiarities: NDArray,
    peaks: NDArray | None,
) -> TrainingSummary:
    """``peaks`` are those of the images' held-out maps, if the model will map every image."""
    images, names, fit, selection = prepared.images, prepared.provider.names, learned.fit, learned.selection
    counted = np.isin(fit.rows, target.originals) & target.judged[fit.rows]
    rows, is_familiar = fit.rows[counted], familiarities[counted] >= 0
    calibrated = learned.calibration(fit.held_out[counted], fit.resemblances[counted])
    singles = selection.singles if len(rows) else None
    summary = replace(
        outline(prepared, options, dataset),
        selected=[part.name for part in parts],
        features=[
            FeatureScore(
                name,
                feature(name).description,
                float(selection.powers[at]),
                singles[at].accuracy if singles else None,
                float(selection.weights[at]),
            )
            for at, name in enumerate(names)
        ],
        curves={
            order: [
                CurvePoint(names[at], verdict.accuracy, verdict.loss)
                for at, verdict in zip(curve.order, curve.verdicts, strict=True)
            ]
            for order, curve in selection.curves.items()
        },
        order=selection.winner,
        peak=selection.peak,
        stored_images=len(target.part(fit.stored).originals),
        unfamiliar_share=float(1 - is_familiar.mean()) if len(rows) else None,
        learning_curve=[LearningPoint(len(images.examples), target.accuracy(rows, calibrated))]
        if len(rows)
        else [],
    )
    calibration, labels = learned.calibration, target.labels[rows]
    if isinstance(calibration, TagCalibration) and isinstance(target, TagTarget):
        _warn_of_unjudged(
            "tag", [name for name, ok in zip(images.names, target.measurable, strict=True) if not ok]
        )
        return replace(
            summary,
            tags=metrics.tag_figures(
                labels, calibrated, images.names, calibration.thresholds, target.measurable
            ),
        )
    if isinstance(calibration, NumberCalibration):
        figures = (
            metrics.number_figures(labels, calibrated, are_grades=calibration.most is not None)
            if len(rows)
            else None
        )
        return replace(summary, number=figures)
    predicted, confidences = calibrated.argmax(axis=1), calibrated.max(axis=1)
    if prepared.good is not None:
        good = images.names.index(prepared.good)
        joining, is_bad = None, labels != good
        if peaks is not None and 0 < is_bad.sum() < len(rows):
            joining = Joining.fit(calibrated, peaks[rows], is_bad, good)
            calibrated = joining(calibrated, peaks[rows], good)
        scored = Scored(not_good_scores(calibrated, good), is_bad, target.groups[rows])
        inspection = inspection_at(scored, prepared.good, options.max_missed, options.max_rejected)
        predicted = chosen_classes(calibrated, good, inspection.bar)
        chosen = scored.at(inspection.bar or 0.0, predicted != good)
        inspection = replace(inspection, joining=joining, operating_point=chosen)
        summary, confidences = (
            replace(summary, inspection=inspection),
            calibrated[np.arange(len(rows)), predicted],
        )
    return replace(summary, **_class_figures(target, rows, predicted, confidences, is_familiar, images.names))


def _class_figures(
    target: Target,
    rows: Indices,
    predicted: NDArray,
    confidences: NDArray,
    is_familiar: NDArray,
    classes: list[str],
) -> dict[str, Any]:
    _warn_of_unjudged(
        "class", [classes[label] for label in np.setdiff1d(target.labels, target.labels[target.judged])]
    )
    labels = target.labels[rows]
    confusion = metrics.confusion_matrix(labels, predicted, len(classes))
    sizes = np.bincount(target.labels[target.originals]).tolist()
    figures = {
        "per_class": [
            _class_recall(label, confusion[label], size, classes) for label, size in enumerate(sizes)
        ]
    }
    if len(rows) == 0:
        return figures
    accuracy, weights = (
        metrics.mean_class_accuracy(labels, predicted),
        balanced_weights(labels, np.ones(len(rows))),
    )
    return figures | {
        "estimated_accuracy": accuracy,
        "accuracy_interval": metrics.accuracy_interval(accuracy, weights, target.groups[rows]),
        "image_accuracy": float(np.mean(labels == predicted)),
        "thresholds": metrics.thresholds(confidences, labels == predicted, is_familiar),
    }


def _class_recall(label: int, taken_for: NDArray, size: int, classes: list[str]) -> ClassRecall:
    others = [other for other in np.flatnonzero(taken_for) if other != label]
    commonest = sorted(others, key=lambda other: -taken_for[other])[:CONFUSIONS_SHOWN]
    recall = float(taken_for[label] / taken_for.sum()) if taken_for.any() else None
    return ClassRecall(
        classes[label], size, recall, {classes[other]: int(taken_for[other]) for other in commonest}
    )


def _warn_of_unjudged(kind: str, names: list[str]) -> None:
    if names:
        logger.warning(
            "Accuracy can't be estimated for a %s with only one image, or one group of them: %s%s",
            *(kind, ", ".join(names[:10]), f" and {len(names) - 10} more" if len(names) > 10 else ""),
        )

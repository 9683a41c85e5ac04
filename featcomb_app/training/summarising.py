"""What training found, from the held-out scores of the images themselves. Nothing is fitted here."""

from dataclasses import replace

import numpy as np

from extractors.names import feature
from featcomb_app.learning.pipeline import Learned
from featcomb_app.learning.robustness import is_sensitive
from featcomb_app.model.kernel_model import BaseKernel
from featcomb_app.model.summary import CurvePoint, DriftResult, FeatureScore, TrainingSummary
from featcomb_app.tasks.task import HeldOut
from featcomb_app.training.preparing import Prepared


def outline(prepared: Prepared) -> TrainingSummary:
    """What is known before anything is learned."""
    images, group_sizes = prepared.images, np.bincount(prepared.images.grouping.duplicates.groups)
    return TrainingSummary(
        preset=prepared.preset,
        seed=prepared.options.seed,
        images=len(images.examples),
        classes=images.names,
        size=prepared.blank_provider.config.view.size,
        task=prepared.options.chosen_task.name,
        target=list(prepared.dataset.target),
        related_groups=int((group_sizes > 1).sum()),
        related_images=int(group_sizes[group_sizes > 1].sum()),
    )


def summarise(
    prepared: Prepared, candidates: list[str], selected: list[BaseKernel], learned: Learned, held_out: HeldOut
) -> TrainingSummary:
    selection, is_measured = learned.selection, len(held_out.rows) > 0
    features = []
    for at, name in enumerate(candidates):
        accuracy = selection.singles[at].accuracy if selection.singles and is_measured else None
        power, weight = float(selection.powers[at]), float(selection.weights[at])
        features.append(FeatureScore(name, feature(name).description, power, accuracy, weight))
    curves = {
        order: [
            CurvePoint(candidates[at], performance.accuracy, performance.loss)
            for at, performance in zip(curve.order, curve.performances, strict=True)
        ]
        for order, curve in selection.curves.items()
    }
    return replace(
        outline(prepared),
        selected=[base.name for base in selected],
        features=features,
        curves=curves,
        order=selection.winner,
        peak=selection.peak,
        stored_images=len(learned.target.subset(learned.fit.stored).originals),
        unfamiliar_share=float(1 - held_out.is_familiar.mean()) if is_measured else None,
        **prepared.options.chosen_task.estimate(held_out),
    )


def robustness_report(
    accuracy: float, drops: dict[str, tuple[float, int]], harmful: list[str]
) -> list[DriftResult]:
    """From each kind of augmentation's drop in accuracy, and the number of copies that it was measured on."""
    return [
        DriftResult(
            kind, float(np.clip(accuracy - drop, 0, accuracy)), kind in harmful, is_sensitive(drop, copies)
        )
        for kind, (drop, copies) in drops.items()
    ]

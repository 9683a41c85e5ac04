"""A model of good images alone: a localiser, and a head that reads its peak."""

import logging
from dataclasses import replace

import numpy as np

from extractors.arrays import Indices
from featcomb_app.features.augmentation import DETAIL, LIGHT, random_augmentations
from featcomb_app.features.samples import Sample
from featcomb_app.inspection.decision import InspectionRule
from featcomb_app.inspection.fitting import LocaliserFit, fit_for_anomalies
from featcomb_app.inspection.training_images import InspectionImages
from featcomb_app.model.contents import Model
from featcomb_app.model.heads import AnomalyHead
from featcomb_app.training.preparing import Prepared
from featcomb_app.training.summarising import outline, robustness_report

logger = logging.getLogger(__name__)

#: The good images on which robustness is measured.
AUGMENTED_IMAGES = 16


def train_anomaly_model(prepared: Prepared, images: InspectionImages, good: str) -> Model:
    examples, provider, limit = prepared.images.examples, prepared.blank_provider, prepared.options.limit
    if len(set(images.groups[~images.is_bad])) < 2:  # Nothing could be held out otherwise.
        images = replace(images, groups=np.arange(len(examples)))
    with provider.workers.stage("Learning what good images are like"):
        found, trusted = fit_for_anomalies(images, limit)
    for row in found.fit.suspects:
        logger.warning("%s is among the good images, but looks defective. It is left out.", examples[row])
    head, rule = AnomalyHead(), InspectionRule(AnomalyHead.classes.index("good"), threshold=0.0)

    # The suspects set no threshold, but count as rejected: they may be good after all.
    inspection = replace(
        rule.measure(head.outputs(found.held_out_peaks), images.is_bad, images.groups, good, limit),
        is_promised=limit.is_promised(trusted),
        experts=list(found.fit.ensemble.settings.members),
        suspects=[examples[row].name for row in found.fit.suspects],
    )
    passing = np.setdiff1d(np.flatnonzero(~images.is_bad & (found.held_out_peaks <= 0)), found.fit.suspects)
    pass_rate = len(passing) / int(np.count_nonzero(~images.is_bad))
    drops = _pass_rate_drops(prepared, found, passing[:AUGMENTED_IMAGES], pass_rate)
    report = robustness_report(pass_rate, drops, [])
    summary = replace(
        outline(prepared), classes=head.classes, inspection=inspection, unfamiliar_share=0.0, drift=report
    )
    training, decisions = prepared.images.remembered(), prepared.dataset.decisions
    return Model(provider.config, found.localiser, head, rule, training, summary, decisions)


def _pass_rate_drops(
    prepared: Prepared, found: LocaliserFit, rows: Indices, pass_rate: float
) -> dict[str, tuple[float, int]]:
    samples = []
    for scan in (prepared.images.scans[row] for row in rows):
        random = np.random.default_rng(list(scan.digest[:8]))
        samples += [
            Sample(scan, one) for one in random_augmentations(len(DETAIL), random, is_colour=scan.is_colour)
        ]
    peaks = found.locate(samples, np.repeat(rows, len(DETAIL)), prepared.blank_provider)
    is_rejected, drops = np.array([peak.score > found.scale.level for peak in peaks]), {}
    for kind in DETAIL | LIGHT:
        if copies := [at for at, sample in enumerate(samples) if kind in sample.augmentation.kinds]:
            drops[kind] = pass_rate * float(is_rejected[copies].mean()), len(copies)
    return drops

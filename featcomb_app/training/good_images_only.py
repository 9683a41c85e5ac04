"""A model of good images alone. It has no kernel machine: its score is its finder's peak."""

import logging
from dataclasses import replace

import numpy as np

from featcomb_app.datasets.examples import Dataset
from featcomb_app.errors import FeatcombError
from featcomb_app.features.disturbances import DETAIL, LIGHT, drifts
from featcomb_app.features.inspector import Inspector, MapScale
from featcomb_app.features.samples import Sample
from featcomb_app.learning.familiarity import Familiarity
from featcomb_app.learning.targets.operating_point import Scored, not_good_scores
from featcomb_app.model.contents import Machine, Model
from featcomb_app.model.peak_scores import ANOMALY_CALIBRATION, ANOMALY_CLASSES, peak_scores
from featcomb_app.model.summary import DriftResult
from featcomb_app.training.close_looks import CloseLooks, photos_of
from featcomb_app.training.finding import Finding, learn_normal
from featcomb_app.training.options import Options
from featcomb_app.training.outlook import is_sensitive
from featcomb_app.training.preparing import Prepared
from featcomb_app.training.setting_the_bar import inspection_at
from featcomb_app.training.summarising import outline

logger = logging.getLogger(__name__)

FEWEST_GOOD = 10
USUALLY_REJECTED = 0.02
DRIFTED_IMAGES = 16


def train_on_good_images(prepared: Prepared, dataset: Dataset, options: Options) -> Model:
    images, provider, photos = prepared.images, prepared.provider, photos_of(prepared, options.seed)
    if (count := np.count_nonzero(~photos.is_bad)) < FEWEST_GOOD:
        raise FeatcombError(
            f"--task anomaly needs at least {FEWEST_GOOD} good images, and there are {count}."
        )
    with provider.workers.stage("Learning what good images are like"):
        found = learn_normal(photos, provider.recipe.patches)
    for row in found.suspects:
        logger.warning("%s is among the good images, but looks flawed. It is left out.", images.examples[row])

    rows = np.setdiff1d(np.arange(len(images.examples)), found.suspects)
    every_group = (
        photos.groups if len(set(photos.groups[~photos.is_bad])) > 1 else np.arange(len(photos.groups))
    )
    is_bad, groups, evidence = photos.is_bad[rows], every_group[rows], found.scores[rows]
    asked = options.max_missed or options.max_rejected
    rates = (options.max_missed, options.max_rejected) if asked else (None, USUALLY_REJECTED)
    if asked:
        level = inspection_at(Scored(evidence, is_bad, groups), "", *rates).bar or 0.0
    else:
        level = _usual_bar(Scored(evidence, is_bad, groups))
    spread = max(float(np.subtract(*np.quantile(evidence[~is_bad], [0.95, 0.25]))), 1e-3)
    scale = MapScale(level, spread, always=True)

    # The suspects set no bar, but count as rejected: they may be good after all.
    odds = not_good_scores(ANOMALY_CALIBRATION(peak_scores(found.scores, scale), found.scores), 1)
    scored = Scored(odds, photos.is_bad, every_group)
    inspection = replace(
        inspection_at(scored, prepared.good or "good", *(rates if asked else (None, None))),
        bar=0.0,
        operating_point=scored.at(0.0),
        experts=list(found.finder.settings.experts),
        suspects=[images.examples[row].name for row in found.suspects],
    )
    recipe = replace(provider.recipe, inspector=Inspector(found.finder, scale))
    passing = rows[~is_bad & (evidence <= level)]
    summary = replace(
        outline(prepared, options, dataset),
        classes=ANOMALY_CLASSES,
        inspection=inspection,
        unfamiliar_share=0.0,
        drift=_under_drift(prepared, found, passing[:DRIFTED_IMAGES], level, len(passing) / int(count)),
    )
    nothing, familiarity = Machine.empty(), Familiarity([0.0, 0.0], (0.0, 0.0, 0.0), -1.0)
    sketches = np.zeros((0, 0), np.int8)
    return Model(
        recipe,
        nothing,
        [],
        [],
        sketches,
        ANOMALY_CALIBRATION,
        nothing,
        familiarity,
        images.remembered(),
        summary,
        dataset.decisions,
    )


def _usual_bar(scored: Scored) -> float:
    """Where a few bad images all lie far above it, the bar moves into the gap, and rejects fewer good
    ones.
    """
    bar = scored.bar_for(rejected=USUALLY_REJECTED)
    if np.count_nonzero(scored.is_bad) < 5:
        return bar
    return bar + max(0.0, scored.bar_for(missed=USUALLY_REJECTED) - bar) / 2


def _under_drift(
    prepared: Prepared, found: Finding, rows: np.ndarray, level: float, passing: float
) -> list[DriftResult]:
    samples = [
        Sample(scan, drift)
        for scan in (prepared.images.scans[row] for row in rows)
        for drift in drifts(
            len(DETAIL), np.random.default_rng(list(scan.digest[:8])), is_colour=scan.is_colour
        )
    ]
    placed = CloseLooks(prepared.provider, found).placed(samples, np.repeat(rows, len(DETAIL)))
    results = []
    for kind in DETAIL | LIGHT:
        if rejected := [
            one.region.evidence > level for one in placed if one.region and kind in one.disturbance.kinds
        ]:
            fall = passing * float(np.mean(rejected))
            results.append(
                DriftResult(
                    kind, passing - fall, matters=False, is_sensitive=is_sensitive(fall, len(rejected))
                )
            )
    return results

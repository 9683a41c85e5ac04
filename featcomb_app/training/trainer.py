"""Examples to a model, in the steps of the method."""

import numpy as np

from featcomb_app.datasets.examples import Dataset
from featcomb_app.features.conditions import Conditions
from featcomb_app.learning import steadiness
from featcomb_app.learning.methods import method_for
from featcomb_app.learning.pipeline import learn
from featcomb_app.learning.selection.iac import average
from featcomb_app.model.contents import Model, TrainingImages
from featcomb_app.model.scoring import sketches
from featcomb_app.parallel.workers import Workers
from featcomb_app.training import summarising
from featcomb_app.training.candidates import ImageCandidates
from featcomb_app.training.drifted_copies import with_drifted_copies
from featcomb_app.training.machine import build_machine
from featcomb_app.training.novelty_detector import learn_familiarity
from featcomb_app.training.options import Options
from featcomb_app.training.preparing import prepare
from featcomb_app.training.targets import label_text
from featcomb_app.training.training_set import TrainingSet


def train_model(dataset: Dataset, options: Options, workers: Workers) -> Model:
    # Read the images, find the related shots, and learn the vocabularies.
    prepared = prepare(dataset, options, workers)
    images, provider, method, seed = (
        prepared.images,
        prepared.provider,
        method_for(prepared.preset),
        options.seed,
    )

    # Make many cheap views of each image, and of drifted copies of it.
    rows = with_drifted_copies(images, method.sample_size, seed, drift=prepared.preset != "paper")
    with ImageCandidates(provider, rows.samples, rows.sample, rows.target.encoded.shape[1]) as everything:
        with workers.stage("Selecting features"):
            # Leave out the copies of any kind of drift that the labels depend on.
            kinds, sampled = rows.kinds(), rows.target.part(rows.sample).compact()[0]
            mattering = steadiness.kinds_that_matter(everything.kernels, sampled, kinds)
            misleading = rows.sample[~steadiness.without(kinds, mattering, len(sampled))]
            kept = np.setdiff1d(np.arange(len(rows.samples)), misleading)
            candidates, target = everything.part(kept), rows.target.part(kept)

            # Rank the views, average them up to the peak, fit and calibrate.
            learned = learn(candidates, target, method, seed=seed, mapper=workers.map, estimate=True)

        fit, selection = learned.fit, learned.selection
        parts = candidates.parts(selection.weights)
        features = candidates.features(parts, fit.stored)
        machine = build_machine(parts, features, fit.coefficients, fit.bias, workers.map)
        sketched = sketches(parts, features, len(fit.stored))
        detector, familiarity, familiarities = learn_familiarity(candidates, target, learned, seed)

    # Say how far to trust it.
    kernel = average(everything.kernels, selection.weights)
    summary = summarising.summarise(prepared, options, dataset, target, learned, parts, familiarities)
    summary = summarising.with_outlook(summary, kernel, sampled, selection.ridge, kinds, mattering)
    assert target.images is not None
    return Model(
        provider.recipe,
        machine,
        target.images[fit.stored].tolist(),
        target.strata[fit.stored].tolist(),
        sketched,
        learned.calibration,
        detector,
        familiarity,
        _remembered(images),
        summary,
        dataset.decisions,
    )


def _remembered(images: TrainingSet) -> TrainingImages:
    return TrainingImages(
        [example.name for example in images.examples],
        [label_text(example.label) for example in images.examples],
        images.fingerprints,
        Conditions.fit(np.array([scan.conditions for scan in images.scans]), images.target.strata),
    )

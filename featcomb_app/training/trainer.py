"""Examples to a model, in the steps of the method."""

from dataclasses import replace

import numpy as np

from featcomb_app.datasets.examples import Dataset
from featcomb_app.learning import steadiness
from featcomb_app.learning.methods import method_for
from featcomb_app.learning.pipeline import learn
from featcomb_app.learning.selection.iac import average
from featcomb_app.model.contents import Model
from featcomb_app.model.scoring import sketches
from featcomb_app.parallel.workers import Workers
from featcomb_app.training.candidates import ImageCandidates
from featcomb_app.training.close_looks import find_close_looks
from featcomb_app.training.drifted_copies import with_drifted_copies
from featcomb_app.training.good_images_only import train_on_good_images
from featcomb_app.training.machine import build_machine
from featcomb_app.training.novelty_detector import learn_familiarity
from featcomb_app.training.options import Options
from featcomb_app.training.outlook import with_outlook
from featcomb_app.training.preparing import prepare
from featcomb_app.training.summarising import summarise


def train_model(dataset: Dataset, options: Options, workers: Workers) -> Model:
    # Read the images, find the related shots, and learn the vocabularies.
    prepared = prepare(dataset, options, workers)
    if options.chosen_task == "anomaly":
        return train_on_good_images(prepared, dataset, options)

    # Find where to look closely, if anywhere.
    looks = find_close_looks(prepared, options.seed, is_asked_for=options.good is not None)
    prepared = replace(prepared, provider=looks.provider)
    images, provider, method, seed = (
        prepared.images,
        prepared.provider,
        method_for(prepared.preset),
        options.seed,
    )

    # Make many cheap views of each image, and of drifted copies of it.
    may_crop = options.chosen_task == "classes" and looks.finding is None
    rows = with_drifted_copies(
        images, method.sample_size, seed, drift=prepared.preset != "paper", may_crop=may_crop
    )
    samples = looks.placed(rows.samples, rows.target.shown)
    with ImageCandidates(provider, samples, rows.sample, rows.target.encoded.shape[1]) as everything:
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
    summary = summarise(prepared, options, dataset, target, learned, parts, familiarities, looks.peaks(parts))
    summary = with_outlook(summary, kernel, sampled, selection.ridge, kinds, mattering)
    return Model(
        provider.recipe,
        machine,
        target.shown[fit.stored].tolist(),
        target.strata[fit.stored].tolist(),
        sketched,
        learned.calibration,
        detector,
        familiarity,
        images.remembered(),
        summary,
        dataset.decisions,
    )

"""Examples to a model, in the steps of the method."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from extractors.crop_features import with_crop_features
from featcomb_app.datasets.examples import Dataset
from featcomb_app.datasets.good_class import good_class
from featcomb_app.errors import FeatcombError
from featcomb_app.features.augmentation import FRAMING
from featcomb_app.inspection.decision import Inspection, InspectionRule
from featcomb_app.inspection.fitting import LocaliserFit, fit_for_classifier
from featcomb_app.inspection.training_images import InspectionImages
from featcomb_app.learning import robustness
from featcomb_app.learning.decision import DecisionRule
from featcomb_app.learning.methods import method_for
from featcomb_app.learning.pipeline import Learned, learn
from featcomb_app.learning.selection.iac import average
from featcomb_app.model.contents import Model
from featcomb_app.model.heads import KernelHead
from featcomb_app.model.kernel_model import build_kernel_model
from featcomb_app.model.scoring import sketches
from featcomb_app.model.summary import LearningPoint
from featcomb_app.parallel.workers import Workers
from featcomb_app.tasks.task import HeldOut
from featcomb_app.training.anomaly_model import train_anomaly_model
from featcomb_app.training.augmented_rows import with_augmented_copies
from featcomb_app.training.candidates import ImageCandidates
from featcomb_app.training.learning_curve import learning_curve
from featcomb_app.training.novelty_detector import learn_familiarity
from featcomb_app.training.options import Options
from featcomb_app.training.preparing import Prepared, prepare
from featcomb_app.training.summarising import robustness_report, summarise


def train_model(dataset: Dataset, options: Options, workers: Workers) -> Model:
    good = _good_class(dataset, options)
    prepared = prepare(dataset, options, workers)
    examples, config = prepared.images.examples, prepared.blank_provider.config
    if good is not None and good not in prepared.images.names:
        raise FeatcombError(f"None of the images of the good class {good} can be used.")
    groups = prepared.images.target.groups
    images = InspectionImages.of(examples, good, groups, config, options.seed, workers.map)
    if not options.chosen_task.is_supervised:
        return train_anomaly_model(prepared, images, str(good))
    found = None
    if prepared.preset != "paper":
        is_wanted = options.good is not None or any(example.mask is not None for example in examples)
        with workers.stage("Looking for regions of interest"):
            found = fit_for_classifier(images, is_wanted=is_wanted)
    return _train_kernel_model(prepared, found, good)


def _train_kernel_model(prepared: Prepared, found: LocaliserFit | None, good: str | None) -> Model:
    images, provider, seed = prepared.images, prepared.provider(), prepared.options.seed
    workers = provider.workers
    method = method_for(prepared.preset)(seed, workers.map, estimate=True)
    crops = found if found and found.gives_crops else None

    # Make many cheap views of each image, of augmented copies of it, and of its region of interest.
    may_crop = prepared.options.chosen_task.has_classes and not crops
    rows = with_augmented_copies(
        images, method.sample_size, seed, augment=prepared.preset != "paper", may_crop=may_crop
    )
    samples = rows.samples
    if crops:
        samples = crops.with_regions(samples, rows.target.image_of, provider)
        provider = replace(provider, names=with_crop_features(provider.names))

    with ImageCandidates(provider, samples, rows.sample, rows.target.encoded.shape[1]) as everything:
        with workers.stage("Selecting features"):
            # Leave out the copies of any kind of augmentation that the labels depend on.
            kinds, sampled = rows.kinds(), rows.target.subset(rows.sample).compact()[0]
            harmful = robustness.harmful_kinds(everything.kernels, sampled, kinds)
            misleading = rows.sample[~robustness.rows_without(kinds, harmful, len(sampled))]
            kept = np.setdiff1d(np.arange(len(samples)), misleading)
            candidates, target = everything.subset(kept), rows.target.subset(kept)

            # Rank the views, average them up to the peak, fit and calibrate.
            learned = learn(candidates, target, method)
        head, familiarities = _build_head(candidates, learned, seed)

    # Fit the decision rule, and say how far to trust the whole.
    selected = [base.name for base in head.base_kernels]
    peaks = crops.held_out_peaks if crops and crops.localiser.is_always_used(selected) else None
    counted = np.isin(learned.fit.rows, target.originals) & target.scorable[learned.fit.rows]
    scored, outputs = learned.fit.rows[counted], learned.outputs[counted]
    rule, fused, inspection = _fit_rule(prepared, good, scored, outputs, peaks)
    is_familiar = familiarities[counted] >= 0
    held_out = HeldOut(target, images.names, head.calibration, scored, fused, rule.decide(fused), is_familiar)
    summary = replace(
        summarise(prepared, provider.names, head.base_kernels, learned, held_out), inspection=inspection
    )
    if len(scored):
        whole = LearningPoint(summary.images, target.accuracy(scored, outputs))
        ridge = learned.selection.ridge
        kernel = average(everything.kernels, learned.selection.weights)
        curve = learning_curve(kernel, sampled, ridge, whole)
        framings = [one for one in FRAMING if one in kinds]
        drops = robustness.accuracy_drops(kernel, sampled, ridge, kinds, harmful, framings)
        report = robustness_report(whole.accuracy, drops, harmful)
        summary = replace(summary, learning_curve=curve, drift=report)
    localiser = found.localiser if found else None
    training = images.remembered()
    return Model(provider.config, localiser, head, rule, training, summary, prepared.dataset.decisions)


def _build_head(candidates: ImageCandidates, learned: Learned, seed: int) -> tuple[KernelHead, NDArray]:
    """The head, and the familiarity of each held-out row."""
    fit, target, selected = learned.fit, learned.target, candidates.base_kernels(learned.selection.weights)
    features = candidates.features(selected, fit.stored)
    mapper = candidates.provider.workers.map
    classifier = build_kernel_model(selected, features, fit.coefficients, fit.bias, mapper)
    sketched = sketches(selected, features, len(fit.stored))
    detector, familiarity, familiarities = learn_familiarity(candidates, learned, seed)
    shown, strata = target.image_of[fit.stored].tolist(), target.strata[fit.stored].tolist()
    head = KernelHead(classifier, shown, strata, sketched, learned.calibration, detector, familiarity)
    return head, familiarities


def _fit_rule(
    prepared: Prepared, good: str | None, rows: NDArray, outputs: NDArray, peaks: NDArray | None
) -> tuple[DecisionRule, NDArray, Inspection | None]:
    """The rule, the held-out outputs that it decides by, and its figures."""
    if good is None:
        return DecisionRule(), outputs, None
    target, limit = prepared.images.target.subset(rows), prepared.options.limit
    peaks = None if peaks is None else peaks[rows]
    rule = InspectionRule.fit(
        outputs, peaks, target.labels, target.groups, prepared.images.names.index(good), limit
    )
    fused = outputs if peaks is None else rule.fuse(outputs, peaks)
    return rule, fused, rule.measure(fused, target.labels != rule.good, target.groups, good, limit)


def _good_class(dataset: Dataset, options: Options) -> str | None:
    task = options.chosen_task
    if not task.has_classes:
        if options.good or options.limit.rate:
            raise FeatcombError(
                f"--task {task.name} has no good class. Leave out --good, --max-missed and --max-rejected."
            )
        return None
    classes = sorted({str(example.label) for example in dataset.examples})
    if not task.is_supervised and len(classes) == 1 and not options.good:
        return classes[0]
    good = good_class(classes, options.good and str(options.good))
    if good is None and (options.limit.rate or not task.is_supervised):
        raise FeatcombError(
            f"Which class holds the good images? Name one of {', '.join(classes[:20])} with --good."
        )
    return good

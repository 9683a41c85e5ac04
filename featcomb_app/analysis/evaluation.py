"""How a model does on labelled images that are new to it."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from featcomb_app.datasets.examples import Dataset, Example
from featcomb_app.datasets.good_class import sounds_good
from featcomb_app.duplicates.groups import first_alike, joined
from featcomb_app.duplicates.search import find_matches, find_near_duplicates
from featcomb_app.errors import FeatcombError
from featcomb_app.images.survey import say_which_plane
from featcomb_app.inspection.evaluation import inspection_figures
from featcomb_app.model.contents import TrainingImages
from featcomb_app.model.postprocessing import Request
from featcomb_app.model.predictor import Predictor
from featcomb_app.parallel.workers import Workers
from featcomb_app.tasks.evaluations import Evaluation
from featcomb_app.tasks.labels import names_in
from featcomb_app.tasks.task import Tested
from featcomb_app.training.training_set import readable

logger = logging.getLogger(__name__)

#: An image's similarity to itself is 1, but for rounding.
SAME_IMAGE = 0.9999


def evaluate(predictor: Predictor, dataset: Dataset, workers: Workers) -> Evaluation:
    model, summary = predictor.model, predictor.summary
    examples, unknown = _of_known_classes(dataset.examples, predictor)
    say_which_plane([example.source for example in examples])
    found, skipped = readable(examples, model.config.view, workers, None, keep=False)
    examples = [example for example, _ in found]
    fingerprints = np.array([scan.fingerprint for _, scan in found])
    is_seen, near_duplicates = _seen_in_training(fingerprints, model.training, workers)

    # A model of format 1 knows its training images by their features alone.
    has_masks = any(example.mask is not None for example in examples)
    is_format_1 = not len(model.training.fingerprints)
    request = Request(1, explain=is_format_1, heatmaps=has_masks and predictor.has_maps)
    unseen = np.flatnonzero(~is_seen).tolist()
    answers = predictor.stream([examples[row].source for row in unseen], request, workers)
    answered = {
        row: replace(one, path=str(examples[row]))
        for row, one in zip(unseen, answers, strict=True)
        if one.status != "error"
        and not (one.explanation and one.explanation.neighbours[0].similarity > SAME_IMAGE)
    }
    if not answered:
        raise FeatcombError(
            f"The model was trained on all {len(found)} of these images, or on near-duplicates of them. "
            "Evaluate it on images that were held back; featcomb inspect shows its own estimate."
        )
    if seen := len(found) - len(answered):
        cause = "the model was trained on them, or on near-duplicates"
        logger.warning("Left out %d of %d images: %s.", seen, len(found), cause)

    examples, predictions, figures = [examples[row] for row in answered], list(answered.values()), {}
    if summary.inspection:
        duplicates = find_near_duplicates(fingerprints[list(answered)], workers.map)
        groups = joined(duplicates.groups, first_alike(one.group for one in examples))
        figures = inspection_figures(
            examples, predictions, groups, str(summary.good_label), summary.inspection.bar or 0.0
        )
    return model.task.evaluate(
        Tested(summary.classes, model.head.calibration, [one.label for one in examples], predictions),
        task=summary.task,
        images=len(predictions),
        unfamiliar=sum(one.status == "unfamiliar" for one in predictions),
        trained_on=seen,
        related_shots=near_duplicates,
        unknown_classes=unknown,
        skipped=skipped,
        **figures,
    )


def _seen_in_training(
    fingerprints: NDArray, training: TrainingImages, workers: Workers
) -> tuple[NDArray, int]:
    """Which images repeat a training image, and how many of those are only near-duplicates of one."""
    if not len(known := training.fingerprints):
        return np.zeros(len(fingerprints), bool), 0
    with workers.stage("Looking for training images"):
        matches = find_matches(fingerprints, known, workers.map)
    is_identical = first_alike(row.tobytes() for row in [*known, *fingerprints])[len(known) :] < len(known)
    is_seen = is_identical | (matches.row >= 0) & ~np.isin(matches.row, training.fixed_camera)
    return is_seen, int((is_seen & ~matches.is_copy).sum())


def _of_known_classes(
    examples: Sequence[Example], predictor: Predictor
) -> tuple[Sequence[Example], dict[str, int]]:
    task, classes = predictor.model.task, predictor.classes
    if not classes:
        return examples, {}
    if not task.is_supervised and (inspection := predictor.summary.inspection):
        is_good = [one.label == inspection.good or sounds_good(str(one.label)) for one in examples]
        return [replace(one, label=classes[good]) for one, good in zip(examples, is_good, strict=True)], {}
    counts = Counter(name for one in examples for name in names_in(one.label))
    unknown = {name: count for name, count in counts.items() if name not in set(classes)}
    if unknown and len(unknown) == len(counts):
        raise FeatcombError(
            f"The data's classes ({', '.join(list(unknown)[:5])}) are not the model's "
            f"({', '.join(classes[:5])}). Classes are matched by name."
        )
    for name, count in unknown.items():
        if task.is_multilabel:
            logger.warning(
                "The model never saw the tag %s, which %d image(s) have. It is in no figure.", name, count
            )
        else:
            logger.warning("The model never saw the class %s, so its %d image(s) are left out.", name, count)
    return [example for example in examples if example.label not in unknown], unknown

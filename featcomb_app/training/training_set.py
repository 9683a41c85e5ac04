"""Labelled images, read and checked, with the groups that must be held out together."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featcomb_app.datasets.examples import Dataset, Example
from featcomb_app.duplicates.grouping import Grouping, group_images
from featcomb_app.duplicates.search import find_near_duplicates
from featcomb_app.errors import FeatcombError
from featcomb_app.features.cache import Cache
from featcomb_app.features.conditions import Conditions
from featcomb_app.features.scanning import Scan, scan
from featcomb_app.images.view import View
from featcomb_app.learning.targets.target import Target
from featcomb_app.model.contents import TrainingImages
from featcomb_app.parallel.workers import Workers
from featcomb_app.tasks.labels import label_text
from featcomb_app.tasks.prediction import Skipped
from featcomb_app.tasks.task import Task

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingSet:
    """In the order of the images' digests: as good as random, yet steady when labels or names change."""

    examples: list[Example]
    scans: list[Scan]
    #: The classes or the tags; none for a number.
    names: list[str]
    target: Target
    grouping: Grouping
    skipped: list[Skipped]

    def remembered(self) -> TrainingImages:
        return TrainingImages(
            [example.name for example in self.examples],
            [label_text(example.label) for example in self.examples],
            self.fingerprints,
            np.flatnonzero(self.grouping.is_fixed_camera).tolist(),
            Conditions.fit(np.array([image.conditions for image in self.scans]), self.target.strata),
        )

    @property
    def fingerprints(self) -> NDArray[np.uint8]:
        return np.array([image.fingerprint for image in self.scans])


def readable(
    examples: Sequence[Example], view: View, workers: Workers, cache: Cache | None, *, keep: bool = True
) -> tuple[list[tuple[Example, Scan]], list[Skipped]]:
    """``keep`` holds on to the decoded pixels, as far as they fit."""
    found, skipped = [], []
    scans = scan([one.source for one in examples], view, workers, cache, keep=keep)
    for example, result in zip(examples, scans, strict=True):
        if isinstance(result, str):
            logger.warning("Skipped %s: %s", example, result)
            skipped.append(Skipped(str(example), result))
        else:
            found.append((example, result))
    if not found:
        raise FeatcombError(f"None of the {len(examples)} images could be read.")
    if skipped:
        logger.warning("Skipped %d unreadable image(s) of %d.", len(skipped), len(examples))
    return found, skipped


def read_training_set(
    dataset: Dataset,
    task: Task,
    view: View,
    workers: Workers,
    cache: Cache | None,
    *,
    keep_conflicts: bool = False,
) -> TrainingSet:
    def check(examples: Sequence[Example], where: str) -> None:
        task.make_target([one.label for one in examples], np.arange(len(examples)), dataset.tags, where)

    check(dataset.examples, "")
    found, skipped = readable(dataset.examples, view, workers, cache)
    check([example for example, _ in found], " among the readable images")
    if not keep_conflicts:
        found = _without_conflicts(found)
        check([example for example, _ in found], " without the images that have several labels")
    found.sort(key=lambda pair: (pair[1].digest, label_text(pair[0].label), pair[0].name))
    examples, scans = [example for example, _ in found], [image for _, image in found]

    with workers.stage("Finding near-duplicates"):
        duplicates = find_near_duplicates(np.array([image.fingerprint for image in scans]), workers.map)
    labels, declared = [one.label for one in examples], [one.group for one in examples]
    digests = [image.digest for image in scans]
    grouping = group_images(duplicates, digests, declared, labels if task.has_classes else None)
    if grouping.is_fixed_camera.any():
        logger.warning(
            "Most images of the class %s look alike. They are taken for separate parts under a fixed camera. "
            "If they all show one thing, the estimate is too high: add others.",
            labels[grouping.is_fixed_camera.argmax()],
        )
    target, names = task.make_target(labels, grouping.groups, dataset.tags)
    if task.is_classifier:
        for label in sorted({str(example.label) for example in dataset.examples} - set(names)):
            logger.warning("The class %s is left out: none of its images can be used.", label)
    return TrainingSet(examples, scans, names, target, grouping, skipped)


def _without_conflicts(found: list[tuple[Example, Scan]]) -> list[tuple[Example, Scan]]:
    """An image with two labels has at least one wrong one, and nothing says which."""
    holders = defaultdict(list)
    for example, image in found:
        holders[image.digest].append(example)
    conflicts = {digest for digest, same in holders.items() if len({example.label for example in same}) > 1}
    for digest in sorted(conflicts):
        where = ", ".join(f"{example} ({label_text(example.label)})" for example in holders[digest][:6])
        logger.warning("The same image is in more than one class, so it is left out: %s", where)
    return [pair for pair in found if pair[1].digest not in conflicts]

"""Labelled images, read and checked, with the groups that must be held out together."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractors.arrays import Indices
from featcomb_app.datasets.examples import Example
from featcomb_app.errors import FeatcombError
from featcomb_app.features.cache import Cache
from featcomb_app.features.scanning import Scan, scan
from featcomb_app.images.view import View
from featcomb_app.learning.groups import first_alike, joined
from featcomb_app.learning.related.copies import duplicate_sets
from featcomb_app.learning.targets.classes import Task
from featcomb_app.model.prediction import Skipped
from featcomb_app.parallel.workers import Workers

logger = logging.getLogger(__name__)

MOST_CLASSES = 5000


@dataclass(frozen=True)
class TrainingSet:
    """In the order of the images' digests: as good as random, yet steady when labels or names change."""

    examples: list[Example]
    scans: list[Scan]
    classes: list[str]
    task: Task
    #: Images with the same number are copies of one another.
    copies: Indices
    skipped: list[Skipped]


def readable(
    examples: Sequence[Example], view: View, workers: Workers, cache: Cache | None
) -> tuple[list[tuple[Example, Scan]], list[Skipped]]:
    found, skipped = [], []
    for example, result in zip(
        examples, scan([one.source for one in examples], view, workers, cache), strict=True
    ):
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
    examples: Sequence[Example],
    view: View,
    workers: Workers,
    cache: Cache | None,
    *,
    keep_conflicts: bool = False,
) -> TrainingSet:
    check_classes({example.label for example in examples}, "")
    found, skipped = readable(examples, view, workers, cache)
    check_classes({example.label for example, _ in found}, " among the readable images")
    if not keep_conflicts:
        found = _without_conflicts(found)
    for label in sorted({example.label for example in examples} - {example.label for example, _ in found}):
        logger.warning("The class %s is left out: none of its images can be used.", label)
    found.sort(key=lambda pair: (pair[1].digest, pair[0].label, pair[0].name))
    examples, scans = [example for example, _ in found], [image for _, image in found]
    classes = sorted({example.label for example in examples})
    numbers = {label: number for number, label in enumerate(classes)}
    labels = np.array([numbers[example.label] for example in examples], np.intp)

    exact = first_alike([image.digest for image in scans])
    copies = _copies(duplicate_sets(np.array([image.fingerprint for image in scans])), exact, labels)
    given = first_alike([example.group for example in examples])
    task = Task(labels, joined(copies, given), len(classes))
    return TrainingSet(examples, scans, classes, task, copies, skipped)


def check_classes(classes: set[str], where: str) -> None:
    if len(classes) < 2:
        found = f"only one class ({next(iter(classes))})" if classes else "no class"
        raise FeatcombError(f"There is {found}{where}. A classifier needs at least two, one folder each.")
    if len(classes) > MOST_CLASSES:
        raise FeatcombError(
            f"There are {len(classes)} classes, and the limit is {MOST_CLASSES}. Check the labels."
        )


def _without_conflicts(found: list[tuple[Example, Scan]]) -> list[tuple[Example, Scan]]:
    """An image with two labels has at least one wrong one, and nothing says which."""
    holders = defaultdict(list)
    for example, image in found:
        holders[image.digest].append(example)
    conflicts = {digest for digest, same in holders.items() if len({example.label for example in same}) > 1}
    for digest in sorted(conflicts):
        where = ", ".join(f"{example} ({example.label})" for example in holders[digest][:6])
        logger.warning("The same image is in more than one class, so it is left out: %s", where)
    kept = [pair for pair in found if pair[1].digest not in conflicts]
    check_classes({example.label for example, _ in kept}, " without the images that are in several classes")
    return kept


def _copies(near: Indices, exact: Indices, labels: Indices) -> Indices:
    """Where most of a class looks the same, as under a fixed camera, only identical images are copies."""
    distinct = np.flatnonzero(exact == np.arange(len(exact)))
    class_count = labels.max() + 1
    pairs, counts = np.unique(near[distinct] * class_count + labels[distinct], return_counts=True)
    is_the_norm = (
        counts > np.maximum(4, np.bincount(labels[distinct], minlength=class_count) / 2)[pairs % class_count]
    )
    return np.where(np.isin(near, pairs[is_the_norm] // class_count), exact, near)

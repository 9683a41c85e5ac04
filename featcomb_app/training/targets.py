"""Labels as people give them to the target that is learned."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.datasets.examples import Label, Tags
from featcomb_app.errors import FeatcombError
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.learning.targets.number import NumberTarget
from featcomb_app.learning.targets.tags import TagTarget
from featcomb_app.learning.targets.target import Target
from featcomb_app.presets import Task

MOST_CLASSES = 5000
MOST_TAGS = 1000
LARGEST_NUMBER = 1e30


def make_target(
    task: Task, labels: Sequence[Label], groups: Indices, tags: Sequence[str] = (), where: str = ""
) -> tuple[Target, list[str]]:
    """The target, and the names of its outputs. ``where`` says in an error which images were meant."""
    if task == "number":
        values = np.array(labels, np.float64)
        if len(np.unique(values)) < 2:
            raise FeatcombError(f"There is only one value{where}. Learning a number needs at least two.")
        if not (np.abs(values) <= LARGEST_NUMBER).all():
            raise FeatcombError(f"Every number must be finite, and at most {LARGEST_NUMBER:g} in size.")
        return NumberTarget.of(values, groups), []
    if task == "tags":
        named = (tag for label in labels if isinstance(label, Tags) for tag in label.present)
        names = list(dict.fromkeys([*tags, *sorted(set(named))]))
        if len(names) > MOST_TAGS:
            raise FeatcombError(
                f"There are {len(names)} tags, and the limit is {MOST_TAGS}. Check the labels."
            )
        marks = tag_marks(labels, names)
        if not ((marks == 1).any(axis=0) & (marks == 0).any(axis=0)).any():
            raise FeatcombError(
                f"There is no tag that some images have and others lack{where}. "
                "A blank in a tag's column is unknown: write 0 or no where the tag is absent."
            )
        return TagTarget.of(marks, groups), names
    names = sorted(set(map(str, labels)))
    if len(names) < 2 and task != "anomaly":
        found = f"only one class ({names[0]})" if names else "no class"
        raise FeatcombError(
            f"There is {found}{where}. A classifier needs at least two, one folder each. "
            "To learn from good images alone, use --task anomaly."
        )
    if len(names) > MOST_CLASSES:
        raise FeatcombError(
            f"There are {len(names)} classes, and the limit is {MOST_CLASSES}. Check the labels."
        )
    numbers = {name: number for number, name in enumerate(names)}
    return ClassTarget(
        np.array([numbers[str(label)] for label in labels], np.intp), groups, len(names)
    ), names


def tag_marks(labels: Sequence[Label], names: Sequence[str]) -> NDArray[np.float32]:
    """A row an image and a column a tag: 1, 0, or NaN for unknown."""
    columns, marks = (
        {name: at for at, name in enumerate(names)},
        np.zeros((len(labels), len(names)), np.float32),
    )
    for row, label in zip(marks, labels, strict=True):
        assert isinstance(label, Tags)
        for tags, mark in ((label.unknown, np.nan), (label.present, 1)):
            row[[columns[tag] for tag in tags if tag in columns]] = mark
    return marks

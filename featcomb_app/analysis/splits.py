"""Dividing images into training and test sets for a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from extractors.arrays import Indices
from featcomb_app.errors import FeatcombError
from featcomb_app.learning.targets.target import Target

USUAL_SPLITS = 3


@dataclass(frozen=True)
class Split:
    """The training and test rows for each training size. Each training set holds the one before it."""

    sizes: list[int | None]
    train: list[Indices]
    test: list[Indices]


def given_split(train: Indices, test: Indices) -> Split:
    if len(train) < 2 or len(test) == 0:
        raise FeatcombError("A split needs both training and test images.")
    if np.isin(train, test).any():
        raise FeatcombError("A split has the same image among its training and its test images.")
    return Split([None], [np.sort(train)], [np.sort(test)])


def chosen_splits(
    target: Target, given: list[Split], sizes: int | Sequence[int] | None, count: int | None, seed: int
) -> list[Split]:
    """Those that came with the data, unless random ones are asked for."""
    if given and sizes is None and count is None:
        return given
    listed = list(sizes) if isinstance(sizes, Sequence) else [] if sizes is None else [sizes]
    count = USUAL_SPLITS if count is None else count
    if not all(isinstance(number, Integral) and number >= 1 for number in [*listed, count]):
        raise FeatcombError("--splits and --train-per-class take whole numbers, from 1 up.")
    return random_splits(target.labels, target.groups, list(map(int, listed)), count, seed)


def random_splits(
    labels: Indices, groups: Indices, sizes: Sequence[int] | None, count: int, seed: int
) -> list[Split]:
    """So many images a class to train, and the rest to test, but for those of a group that training has."""
    class_sizes = np.bincount(labels)
    sizes = sorted(set(sizes or [max(1, int(class_sizes.min()) // 2)]))
    if not 1 <= sizes[0] <= sizes[-1] < class_sizes.min():
        raise FeatcombError(
            f"The smallest class has {class_sizes.min()} image(s), and one must be left to test. "
            "Lower --train-per-class, or add images."
        )
    splits = []
    for number in range(count):
        group_order = np.random.default_rng([seed, number]).permutation(len(labels))
        order = np.argsort(group_order[groups], kind="stable")
        by_class = [order[labels[order] == label] for label in range(len(class_sizes))]
        train = [np.sort(np.concatenate([rows[:size] for rows in by_class])) for size in sizes]
        test = [np.flatnonzero(~np.isin(groups, groups[rows])) for rows in train]
        if len(test[-1]) == 0:
            raise FeatcombError(
                "Every group is needed for training, so none is left to test. Lower --train-per-class."
            )
        splits.append(Split(list(sizes), train, test))
    return splits

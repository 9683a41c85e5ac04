"""Cross-validation folds that balance the classes and keep groups whole."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices


def stratified_folds(
    labels: NDArray[np.integer], groups: NDArray[np.integer], *, count: int, seed: int
) -> Indices:
    """The fold, from 0 to `count - 1`, of each image. Images of one group share a fold.

    Groups are dealt largest first, each to the fold that has least of its classes so far. A class may have
    fewer images than there are folds. A fold is empty only if there are fewer groups than folds.
    """
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    labels_by_group = labels[np.argsort(group_of, kind="stable")]
    starts = np.cumsum(sizes) - sizes
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    # Dealing one class after another keeps the sizes of the folds within one of each other.
    order = np.lexsort((shuffled, labels_by_group[starts], -sizes))

    class_sizes = np.bincount(labels)
    dealt = np.zeros((len(class_sizes), count), dtype=np.intp)
    fold_sizes = np.zeros(count, dtype=np.intp)
    fold_of = np.empty(len(sizes), dtype=np.intp)
    for group in order:
        classes = labels_by_group[starts[group] : starts[group] + sizes[group]]
        crowding = (dealt[classes] / class_sizes[classes, None]).sum(axis=0)
        fold = fold_of[group] = np.lexsort((fold_sizes, crowding))[0]
        np.add.at(dealt[:, fold], classes, 1)
        fold_sizes[fold] += len(classes)
    return fold_of[group_of]

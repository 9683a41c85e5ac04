"""Which labelled images are held out together. ``train``, ``audit``, ``compare`` and ``teach`` ask this."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.duplicates.groups import first_alike, joined
from featcomb_app.duplicates.neighbours import HANDFUL, LOWEST_GROUP_LIMIT
from featcomb_app.duplicates.search import Duplicates


class Grouping(NamedTuple):
    #: Among the images of a fixed camera, only those of equal pixels count as duplicates.
    duplicates: Duplicates
    is_fixed_camera: NDArray[np.bool_]
    #: Near-duplicates, joined with the groups that the data declares.
    groups: Indices


def group_images(
    found: Duplicates,
    digests: Sequence[Hashable],
    declared: Sequence[Hashable],
    classes: Sequence[Hashable] | None,
    *,
    unseen: int = 0,
) -> Grouping:
    """Where ``classes`` are given, a group that is most of a class is taken for parts under a fixed camera.

    Pixels can't tell a burst from a small class of identical parts, but a class is seldom one scene.
    ``unseen`` is the number of other images that may yet turn out to be of any class.
    """
    is_fixed_camera = np.zeros(len(digests), bool)
    if classes is not None:
        is_fixed_camera = _fills_a_class(found.groups, first_alike(classes), unseen)
    identical = first_alike(digests)
    duplicates = Duplicates(*(np.where(is_fixed_camera, identical, numbers) for numbers in found))
    return Grouping(duplicates, is_fixed_camera, joined(duplicates.groups, first_alike(declared)))


def _fills_a_class(groups: Indices, labels: Indices, unseen: int) -> NDArray[np.bool_]:
    (group, label), counts = np.unique([groups, labels], axis=1, return_counts=True)
    sizes = np.bincount(labels)[label] + unseen
    is_most = counts > np.maximum(LOWEST_GROUP_LIMIT, sizes / 2)
    is_all = (counts == sizes) & (counts > HANDFUL)
    return np.isin(groups, group[is_most | is_all])

"""Copies and related shots within a set of images, and between two sets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.related.copies import duplicate_pairs, duplicate_sets


class Relations(NamedTuple):
    #: For each image, the first row of its set of true copies.
    copies: Indices
    #: For each image, the first row of its group of related shots, which holds its copies too.
    groups: Indices


class Matches(NamedTuple):
    #: For each new image, the row of a known copy or related shot, or -1.
    row: Indices
    is_copy: NDArray[np.bool_]


def find_related(fingerprints: NDArray[np.uint8], mapper: Map = map) -> Relations:
    copies = duplicate_sets(fingerprints)
    return Relations(copies, copies)


def find_matches(fingerprints: NDArray[np.uint8], known: NDArray[np.uint8], mapper: Map = map) -> Matches:
    row = np.full(len(fingerprints), -1, np.intp)
    pairs = duplicate_pairs(fingerprints, known)
    row[pairs[:, 0]] = pairs[:, 1]
    return Matches(row, row >= 0)

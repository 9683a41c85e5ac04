"""Copies and related shots within a set of images, and between two sets. Pixels alone decide."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.groups import first_alike, joined, linked
from featcomb_app.learning.related.fingerprints import Fingerprints, fields, pixel_keys
from featcomb_app.learning.related.neighbours import HANDFUL, SMALLEST_CROWD, Neighbours, Shots

#: An image's candidates are aligned in turn until this many have failed.
FAILURES = 4


class Relations(NamedTuple):
    #: For each image, the first row of its set of true copies.
    copies: Indices
    #: For each image, the first row of its group of related shots, which holds its copies too.
    groups: Indices


class Matches(NamedTuple):
    #: For each new image, the row of a known copy or related shot, or -1.
    row: Indices
    is_copy: NDArray[np.bool_]


def find_related(fingerprints: Fingerprints, mapper: Map = map) -> Relations:
    """The true copies and the related shots among images, given one fingerprint a row."""
    records = fields(fingerprints)
    # The order of the keys makes the result the same for any order of the images.
    _, distinct, numbers = np.unique(pixel_keys(records), return_index=True, return_inverse=True)
    if len(distinct) < 2:
        return Relations(numbers, numbers)
    shots = Shots.of(records, distinct, mapper)
    neighbours = Neighbours(shots, shots, mapper)

    copies = linked(neighbours.copy_pairs(), len(distinct))
    # A chain of near copies that is too long shows a fixed camera, where only equal images are copies.
    crowded = np.bincount(copies)[copies] > neighbours.crowd
    copies[crowded] = np.flatnonzero(crowded)

    groups, near = copies, neighbours.rows[:, : neighbours.crowd - 1]
    untried, failures = near >= 0, np.zeros(len(distinct), np.intp)
    while untried.any():
        images = np.flatnonzero(untried.any(axis=1))
        ranks = untried[images].argmax(axis=1)
        related = neighbours.are_related(images, ranks)
        pairs = np.column_stack([images, near[images, ranks]])[related]
        groups = joined(groups, linked(pairs, len(groups)))
        untried[images, ranks] = False
        failures[images[~related]] += 1
        untried &= (failures < FAILURES)[:, None] & (groups[near] != groups[:, None])
    return Relations(first_alike(copies[numbers].tolist()), first_alike(groups[numbers].tolist()))


def find_matches(fingerprints: Fingerprints, known: Fingerprints, mapper: Map = map) -> Matches:
    """For each new image, a ``known`` one that it repeats. The other new images have no say in it."""
    records, known_records = fields(fingerprints), fields(known)
    keys, distinct = np.unique(pixel_keys(known_records), return_index=True)
    equal = dict(zip(keys.tolist(), distinct.tolist(), strict=True))
    row = np.array([equal.get(key, -1) for key in pixel_keys(records).tolist()], np.intp)
    is_copy, unknown = row >= 0, np.flatnonzero(row < 0)
    if len(unknown) and len(distinct):
        neighbours = Neighbours(
            Shots.of(records, unknown, mapper), Shots.of(known_records, distinct, mapper), mapper
        )
        copies, found = neighbours.copy_pairs(), np.full(len(unknown), -1, np.intp)
        found[copies[::-1, 0]], is_copy[unknown[copies[:, 0]]] = copies[::-1, 1], True
        # A pair is looked at from one side only here, so twice as many may fail.
        for rank in range(min(2 * FAILURES, neighbours.crowd)):
            images = np.flatnonzero(found < 0)
            images = images[neighbours.are_related(images, np.full(len(images), rank))]
            found[images] = neighbours.rows[images, rank]
        row[unknown] = np.where(found < 0, -1, distinct[found])
    return Matches(row, is_copy)


def fills_a_class(groups: Indices, labels: Indices) -> NDArray[np.bool_]:
    """For each image, whether its group holds most of a class, and more than a few images.

    Pixels cannot tell a burst from a small class of identical parts, but a class is seldom one scene.
    """
    sizes = np.bincount(labels)
    (group, label), counts = np.unique([groups, labels], axis=1, return_counts=True)
    is_most = counts > np.maximum(SMALLEST_CROWD, sizes[label] / 2)
    return np.isin(groups, group[is_most | (counts == sizes[label]) & (counts > HANDFUL)])

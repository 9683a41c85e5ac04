"""Copies and near-duplicates within a set of images, and between two sets. Pixels alone decide."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.duplicates.fingerprints import Fingerprints, fields, pixel_keys
from featcomb_app.duplicates.groups import first_alike, joined, linked
from featcomb_app.duplicates.neighbours import Neighbours, SearchImages
from featcomb_app.learning.blocks import Map

#: An image's candidates are aligned in turn until this many have failed.
FAILURES = 4


class Duplicates(NamedTuple):
    #: For each image, the first row of its set of true copies.
    copies: Indices
    #: For each image, the first row of its group of near-duplicates, which holds its copies too.
    groups: Indices


class Matches(NamedTuple):
    #: For each new image, the row of a known copy or near-duplicate, or -1.
    row: Indices
    is_copy: NDArray[np.bool_]


def find_near_duplicates(fingerprints: Fingerprints, mapper: Map = map) -> Duplicates:
    """The true copies and the near-duplicates among images, given one fingerprint a row."""
    records = fields(fingerprints)
    # The order of the keys makes the result the same for any order of the images.
    _, distinct, numbers = np.unique(pixel_keys(records), return_index=True, return_inverse=True)
    if len(distinct) < 2:
        return Duplicates(numbers, numbers)
    searched = SearchImages.of(records, distinct, mapper)
    neighbours = Neighbours(searched, searched, mapper)

    copies = linked(neighbours.copy_pairs(), len(distinct))
    # A chain of near copies that is too long shows a fixed camera, where only equal images are copies.
    is_fixed_camera = np.bincount(copies)[copies] > neighbours.group_limit
    copies[is_fixed_camera] = np.flatnonzero(is_fixed_camera)

    groups, near = copies, neighbours.rows[:, : neighbours.group_limit - 1]
    untried, failures = near >= 0, np.zeros(len(distinct), np.intp)
    while untried.any():
        images = np.flatnonzero(untried.any(axis=1))
        ranks = untried[images].argmax(axis=1)
        are_near = neighbours.are_near_duplicates(images, ranks)
        pairs = np.column_stack([images, near[images, ranks]])[are_near]
        groups = joined(groups, linked(pairs, len(groups)))
        untried[images, ranks] = False
        failures[images[~are_near]] += 1
        untried &= (failures < FAILURES)[:, None] & (groups[near] != groups[:, None])
    return Duplicates(first_alike(copies[numbers].tolist()), first_alike(groups[numbers].tolist()))


def find_matches(fingerprints: Fingerprints, known: Fingerprints, mapper: Map = map) -> Matches:
    """For each new image, a ``known`` one that it repeats. The other new images do not affect it."""
    records, known_records = fields(fingerprints), fields(known)
    keys, distinct = np.unique(pixel_keys(known_records), return_index=True)
    equal = dict(zip(keys.tolist(), distinct.tolist(), strict=True))
    row = np.array([equal.get(key, -1) for key in pixel_keys(records).tolist()], np.intp)
    is_copy, unknown = row >= 0, np.flatnonzero(row < 0)
    if len(unknown) and len(distinct):
        new = SearchImages.of(records, unknown, mapper)
        neighbours = Neighbours(new, SearchImages.of(known_records, distinct, mapper), mapper)
        copies, found = neighbours.copy_pairs(), np.full(len(unknown), -1, np.intp)
        found[copies[::-1, 0]], is_copy[unknown[copies[:, 0]]] = copies[::-1, 1], True
        # A pair is looked at from one side only here, so twice as many may fail.
        for rank in range(min(2 * FAILURES, neighbours.group_limit)):
            images = np.flatnonzero(found < 0)
            images = images[neighbours.are_near_duplicates(images, np.full(len(images), rank))]
            found[images] = neighbours.rows[images, rank]
        row[unknown] = np.where(found < 0, -1, distinct[found])
    return Matches(row, is_copy)

"""Each image's nearest others, and which of them are copies or near-duplicates.

Sketches name an image's nearest others, and alignment measures the fine detail that it shares with each. Two
images are near-duplicates if that is well above what each shares with its peers: the next most similar
images, too far down the list to show the same scene. Under a fixed camera the peers share much, and so the
threshold is high.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.duplicates.alignment import Details, details, self_similarity, shared_detail
from featcomb_app.duplicates.candidates import Layers, SketchIndex, candidate_poses, coarse_layers
from featcomb_app.duplicates.copies import are_copies
from featcomb_app.duplicates.fingerprints import Records
from featcomb_app.duplicates.padding import unpadded
from featcomb_app.learning.blocks import Map, blocks

#: Near-duplicates share more detail than LEAST_SHARED, plus this part of what peers share.
LEAST_SHARED, PEER_WEIGHT = 0.3, 0.8
#: More images alike than a quarter of the set, or than these bounds, show a fixed camera and not one scene.
LOWEST_GROUP_LIMIT, HIGHEST_GROUP_LIMIT = 8, 40
#: Only this few images can all be of one scene.
HANDFUL = 4
COPY_CANDIDATES = 4
PEERS = 4
BLOCK = 128

#: Takes rows of images and ranks of their candidates, and gives a value for each such pair.
_Measure = Callable[[Indices, Indices], NDArray]


class SearchImages(NamedTuple):
    """Images in the forms that the search compares."""

    records: Records
    #: Which of the ``records`` these are.
    rows: Indices
    layers: Layers
    aspects: Floats
    details: Details

    @classmethod
    def of(cls, records: Records, rows: Indices, mapper: Map) -> "SearchImages":
        def prepare(block: slice) -> tuple[NDArray, ...]:
            images, aspects = unpadded(records[rows[block]])
            return coarse_layers(images), aspects, details(images)

        return cls(records, rows, *_in_blocks(prepare, len(rows), mapper))


def _in_blocks(work: Callable[[slice], tuple[NDArray, ...]], length: int, mapper: Map) -> list[NDArray]:
    """The arrays that ``work`` gives, each joined over all blocks."""
    spans = list(blocks(length, BLOCK)) or [slice(0, 0)]
    results: list[NDArray] = []
    for span, parts in zip(spans, mapper(work, spans), strict=True):
        results = results or [np.empty((length, *part.shape[1:]), part.dtype) for part in parts]
        for result, part in zip(results, parts, strict=True):
            result[span] = part
    return results


class Neighbours:
    """Each image's candidates among the known images, which may be the images themselves."""

    def __init__(self, images: SearchImages, known: SearchImages, mapper: Map) -> None:
        self._images, self._known, self._mapper = images, known, mapper
        self._is_one_set, count = images is known, len(known.rows)
        #: The most near-duplicates that one scene is taken to have.
        self.group_limit = min(
            max(count // 4, LOWEST_GROUP_LIMIT), HIGHEST_GROUP_LIMIT, max(count - 1, HANDFUL)
        )
        # The ranks after the largest group. Within one set, an image is itself a member of its group.
        self._peers = np.arange(PEERS) + self.group_limit - self._is_one_set
        self._index = SketchIndex(known.layers)
        #: For each image, its candidates by rank.
        self.rows, self._pose_numbers = _in_blocks(self._nearest, len(images.rows), mapper)
        # Measured when first needed, which for most images is never.
        self._peer_shares = np.full(len(self.rows), np.nan)

    def copy_pairs(self) -> Indices:
        """(image, known image) rows. An image that passes for a copy of a peer is under a fixed camera."""
        images, ranks = np.nonzero(self.rows[:, :COPY_CANDIDATES] >= 0)
        copies = self._measure(self._are_copies, images, ranks) > 0
        images, ranks = images[copies], ranks[copies]
        alone = self._with_peers(self._are_copies, images) == 0
        return np.column_stack([images, self.rows[images, ranks]])[alone]

    def are_near_duplicates(self, images: Indices, ranks: Indices) -> NDArray[np.bool_]:
        """For each image, whether its candidate of that rank is a near-duplicate."""
        shares = self._measure(self._shared_detail, images, ranks)
        are_near = shares > LEAST_SHARED
        pairs = np.column_stack([images, self.rows[images, ranks]])[are_near]
        sides = pairs if self._is_one_set else pairs[:, :1]
        new = np.unique(sides[np.isnan(self._peer_shares[sides])])
        (own,) = _in_blocks(
            lambda block: (self_similarity(self._images.details[new[block]]),), len(new), self._mapper
        )
        self._peer_shares[new] = np.maximum(own, self._with_peers(self._shared_detail, new))
        thresholds = LEAST_SHARED + PEER_WEIGHT * self._peer_shares[sides].max(axis=1)
        are_near[are_near] = shares[are_near] > thresholds
        return are_near

    def _nearest(self, block: slice) -> tuple[Indices, Indices]:
        images, count = self._images, self.group_limit + PEERS
        rows, poses = self._index.nearest(images.layers[block], images.aspects[block], count)
        if not self._is_one_set:
            return rows, poses
        others = np.argsort(rows == np.arange(block.start, block.stop)[:, None], kind="stable")[:, :-1]
        return np.take_along_axis(rows, others, axis=1), np.take_along_axis(poses, others, axis=1)

    def _with_peers(self, measure: _Measure, images: Indices) -> Floats:
        values = self._measure(measure, np.repeat(images, PEERS), np.tile(self._peers, len(images)))
        values = np.sort(values.reshape(-1, PEERS), axis=1)
        # One peer may be a near-duplicate that the sketches ranked too low.
        return values[:, -2 if len(self._known.rows) >= self.group_limit + PEERS else -1]

    def _measure(self, measure: _Measure, images: Indices, ranks: Indices) -> Floats:
        """0 where an image has no candidate of that rank."""
        values, present = np.zeros(len(images), np.float32), self.rows[images, ranks] >= 0
        images, ranks = images[present], ranks[present]
        (values[present],) = _in_blocks(
            lambda block: (measure(images[block], ranks[block]),), len(images), self._mapper
        )
        return values

    def _are_copies(self, images: Indices, ranks: Indices) -> NDArray[np.bool_]:
        one, other = self._images, self._known
        return are_copies(one.records[one.rows[images]], other.records[other.rows[self.rows[images, ranks]]])

    def _shared_detail(self, images: Indices, ranks: Indices) -> Floats:
        poses = candidate_poses(self._images.aspects[images], self._pose_numbers[images, ranks])
        candidates = self._known.details[self.rows[images, ranks]]
        return shared_detail(candidates, self._images.details[images], poses)

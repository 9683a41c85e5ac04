"""The images of a folder as kernel values against some landmarks, computed once and in bounded memory."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from extractors.names import feature, for_channels
from featcomb_app.duplicates.fingerprints import FINGERPRINT_LENGTH, Fingerprints, fields, pixel_keys
from featcomb_app.duplicates.grouping import group_images
from featcomb_app.duplicates.groups import first_alike
from featcomb_app.duplicates.search import Duplicates, find_near_duplicates
from featcomb_app.errors import FeatcombError
from featcomb_app.features.cache import Cache
from featcomb_app.features.config import FeatureConfig, Features, stacked
from featcomb_app.features.provider import FeatureProvider
from featcomb_app.features.samples import Sample
from featcomb_app.features.scanning import Scan, scan
from featcomb_app.images.view import View
from featcomb_app.learning.blocks import blocks
from featcomb_app.learning.kernels.kernel import KERNELS
from featcomb_app.learning.solvers.landmarks import LandmarkMap
from featcomb_app.model.kernel_model import BaseKernel
from featcomb_app.model.scoring import StoredKernel
from featcomb_app.parallel.workers import Workers

#: About half the cost of the default preset, with a view of each kind.
CANDIDATES = (
    *("sift_fv_mirror", "sift_fv_rot", "sift_cov", "patch_fv_rot", "patch_cov", "lbp_multi"),
    *("hog360_mirror", "gvh_whole", "chroma_fv_rot", "colour_fv_rot", "colour_cov", "colour"),
)
#: The first guesses rest on this many landmarks, and the final ones on the most that fit in the budget.
FIRST_LANDMARKS, MOST_LANDMARKS, FEWEST_LANDMARKS = 192, 1024, 256
BUDGET_BYTES = 320_000_000
CHUNK = 256


@dataclass(frozen=True)
class Landmarks:
    rows: Indices
    #: Shape (features, landmarks, landmarks).
    kernels: Floats

    def map_for(self, weights: Floats) -> LandmarkMap:
        return LandmarkMap(np.tensordot(weights.astype(np.float32), self.kernels, 1))

    @cached_property
    def maps(self) -> list[LandmarkMap]:
        """For each feature alone."""
        return [LandmarkMap(kernel.copy()) for kernel in self.kernels]


@dataclass(frozen=True)
class Pool:
    """Any kernel among the images follows from these values, by Nyström's method."""

    landmarks: Landmarks
    #: Shape (features, images, landmarks), in 255ths. Only the ``ready`` images have values.
    values: NDArray[np.uint8]
    ready: NDArray[np.bool_]
    fingerprints: Fingerprints
    #: Why some images will never be ready.
    unreadable: dict[int, str] = field(default_factory=dict)
    #: Among all the ready images, once the pool is complete.
    duplicates: Duplicates | None = None

    @property
    def is_complete(self) -> bool:
        return self.duplicates is not None

    def groups(
        self, rows: Indices, declared: Sequence[Hashable], classes: Sequence[Hashable] | None
    ) -> Indices:
        """Those that the labelled images are held out in, by the rule of training."""
        if self.duplicates is None:
            found, unseen = find_near_duplicates(self.fingerprints[rows]), len(self.ready) - len(rows)
        else:
            places, groups = np.searchsorted(np.flatnonzero(self.ready), rows), self.duplicates.groups
            found = Duplicates(*(first_alike(numbers[places].tolist()) for numbers in self.duplicates))
            unseen = int(np.count_nonzero(~np.isin(groups, groups[places])))
        digests = pixel_keys(fields(self.fingerprints[rows])).tolist()
        return group_images(found, digests, declared, classes, unseen=unseen).groups

    def kernels(self, rows: Indices) -> Floats:
        """Every candidate's kernel among some images."""
        features = zip(self.values, self.landmarks.maps, strict=True)
        return np.array([gram(to_vectors(values[rows] / np.float32(255))) for values, to_vectors in features])

    def vectors(self, weights: Floats, rows: Indices) -> Floats:
        """A row an image, whose dot products are the weighted average of the kernels."""
        to_vectors = self.landmarks.map_for(weights)
        found = np.empty((len(rows), self.values.shape[2]), np.float32)
        for some in blocks(len(rows), CHUNK):
            parts = [
                np.float32(weights[at] / 255) * self.values[at, rows[some]] for at in weights.nonzero()[0]
            ]
            found[some] = to_vectors(sum(parts[1:], parts[0]))
        return found


def gram(vectors: Floats) -> Floats:
    """The landmarks miss a part of each image, which it shares with no other."""
    kernel = vectors @ vectors.T
    np.fill_diagonal(kernel, np.maximum(kernel.diagonal(), 1))
    return kernel


def growing_pool(
    paths: Sequence[Path],
    view: View,
    workers: Workers,
    cache: Cache | None,
    urgent: Callable[[], Collection[int]] = tuple,
) -> Iterator[Pool]:
    """Ever more of the images. Those at the front are the landmarks, and then come the ``urgent`` ones."""
    unreadable, fingerprints = dict[int, str](), np.zeros((len(paths), FINGERPRINT_LENGTH), np.uint8)

    def scanned(rows: Sequence[int]) -> dict[int, Scan]:
        found = dict(zip(rows, scan([paths[row] for row in rows], view, workers, cache), strict=True))
        unreadable.update((row, cause) for row, cause in found.items() if isinstance(cause, str))
        readable = {row: image for row, image in found.items() if isinstance(image, Scan)}
        for row, image in readable.items():
            fingerprints[row] = image.fingerprint
        return readable

    waiting, scans = iter(range(len(paths))), dict[int, Scan]()
    while len(scans) < FIRST_LANDMARKS and (rows := list(islice(waiting, FIRST_LANDMARKS - len(scans)))):
        scans |= scanned(rows)
    if not scans:
        raise FeatcombError(f"None of the {len(paths)} images could be read: {paths[0]}: {unreadable[0]}")
    names = for_channels(list(CANDIDATES), view.channels)
    provider = FeatureProvider(FeatureConfig(view), names, workers, cache).with_vocabularies(
        list(scans.values()), 0
    )

    def described(images: dict[int, Scan]) -> dict[int, Features]:
        return dict(zip(images, provider.features(list(map(Sample, images.values()))), strict=True))

    known = described(scans)
    scans.clear()
    builder = _Builder(provider, known, len(paths))
    yield builder.pool(fingerprints, unreadable)
    wanted = np.clip(BUDGET_BYTES // (len(paths) * len(provider.names)), FEWEST_LANDMARKS, MOST_LANDMARKS)
    while len(known) < wanted and (rows := list(islice(waiting, min(CHUNK, wanted - len(known))))):
        known |= (more := described(scanned(rows)))
        if len(known) < min(wanted, len(paths) - len(unreadable)):
            builder.add(more)
        else:
            builder = _Builder(provider, known, len(paths))
        yield builder.pool(fingerprints, unreadable)
    del known
    rest = list(waiting)
    while rest:
        first = urgent()
        rest.sort(key=lambda row: row not in first)
        builder.add(described(scanned(rest[:CHUNK])))
        del rest[:CHUNK]
        yield builder.pool(fingerprints, unreadable)
    pool = builder.pool(fingerprints, unreadable)
    yield replace(pool, duplicates=find_near_duplicates(fingerprints[pool.ready], workers.map))


class _Builder:
    def __init__(self, provider: FeatureProvider, landmarks: dict[int, Features], count: int) -> None:
        self._map, rows = provider.workers.map, np.array(list(landmarks))

        def among_landmarks(name: str) -> tuple[StoredKernel, Floats]:
            packed, kind = stacked(list(landmarks.values()), [name])[name], KERNELS[feature(name).metric]()
            distances = kind.pairwise_distances(feature(name).unpack(packed))
            kernel = kind.scaled_to(distances)
            return StoredKernel(BaseKernel(name, 1.0, kernel.scale), packed), kernel(distances)

        across, kernels = zip(*self._map(among_landmarks, provider.names), strict=True)
        self._across = dict(zip(provider.names, across, strict=True))
        self._landmarks, self._ready = Landmarks(rows, np.array(kernels)), np.zeros(count, bool)
        self._values = np.zeros((len(kernels), count, len(rows)), np.uint8)
        self._store(rows, kernels)

    def add(self, images: dict[int, Features]) -> None:
        if images:
            packed = stacked(list(images.values()), self._across)
            kernels = self._map(lambda name: self._across[name](packed[name]), self._across)
            self._store(np.array(list(images)), list(kernels))

    def pool(self, fingerprints: Fingerprints, unreadable: dict[int, str]) -> Pool:
        return Pool(self._landmarks, self._values, self._ready.copy(), fingerprints, dict(unreadable))

    def _store(self, rows: Indices, kernels: Sequence[Floats]) -> None:
        for values, kernel in zip(self._values, kernels, strict=True):
            values[rows] = np.rint(kernel.clip(0, 1) * 255)
        self._ready[rows] = True

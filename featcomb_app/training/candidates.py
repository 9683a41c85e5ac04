"""The candidate kernels of images. Outside the sample, only the selected features are ever computed."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Self

import numpy as np

from extractors.arrays import Floats, Indices
from extractors.costs import PER_FEATURE, Costs
from extractors.names import feature
from featcomb_app.features.config import Features, Reader, stacked
from featcomb_app.features.provider import FeatureProvider
from featcomb_app.features.samples import Sample
from featcomb_app.features.store import FeatureStore
from featcomb_app.learning.blocks import blocks
from featcomb_app.learning.candidates import among
from featcomb_app.learning.kernels.kernel import KERNELS
from featcomb_app.learning.selection.iac import average
from featcomb_app.learning.solvers import landmarks
from featcomb_app.model.kernel_model import BaseKernel
from featcomb_app.model.scoring import StoredKernel

CHUNK = 2048


class ImageCandidates:
    """Making one computes every kernel of the sample. Use it as a context: features may wait on disk."""

    def __init__(
        self, provider: FeatureProvider, samples: Sequence[Sample], sample: Indices, outputs: int
    ) -> None:
        self.provider, self.samples, self.sample = provider, samples, sample
        names, workers, chosen = provider.names, provider.workers, [samples[row] for row in sample]
        self._exits = ExitStack()
        store = self._exits.enter_context(FeatureStore(len(sample)))
        store.extend(provider.features(chosen))
        #: Stores, each with the place in it of every row; -1 where it lacks one.
        self._stores = [(store, self._places(sample))]
        self.kernels = np.empty((len(names), len(sample), len(sample)), np.float32)

        def build(index: int) -> tuple[float, float]:
            entry = feature(names[index])
            rows = entry.unpack(store[names[index]])
            distances = provider.distances(names[index], chosen, rows)
            kernel = KERNELS[entry.metric]().scaled_to(distances)
            self.kernels[index] = kernel(distances)
            stored = min(len(samples), landmarks.EXACT_LIMIT)
            return kernel.scale, PER_FEATURE + kernel.cost(rows.shape[1], stored=stored, outputs=outputs)

        built = workers.progress(workers.map(build, range(len(names))), "Building kernels", len(names))
        self._scales, own_costs = zip(*built, strict=True)
        self.costs = Costs([feature(name).steps for name in names], own_costs, provider.config.view.size)
        self.favoured: Sequence[int] = [
            at for at, name in enumerate(names) if name in provider.config.networks
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._exits.close()

    def subset(self, rows: Indices) -> Self:
        """The candidates among some rows, which are numbered anew."""
        subset, kept = copy.copy(self), np.flatnonzero(np.isin(self.sample, rows))
        subset.samples = [self.samples[row] for row in rows]
        subset.sample = np.searchsorted(rows, self.sample[kept])
        subset.kernels = among(self.kernels, kept)
        subset._stores = [(store, places[rows]) for store, places in self._stores]
        return subset

    def base_kernels(self, weights: Floats) -> list[BaseKernel]:
        """The selected features, the heaviest first."""
        heaviest_first = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        return [
            BaseKernel(self.provider.names[at], float(weights[at]), self._scales[at]) for at in heaviest_first
        ]

    def features(self, base_kernels: list[BaseKernel], rows: Indices) -> Reader:
        """The selected features of some rows. Those that no store has are computed, and kept."""
        lacking = rows[np.all([places[rows] < 0 for _, places in self._stores], axis=0)]
        if len(lacking):
            store = self._exits.enter_context(FeatureStore(len(lacking)))
            store.extend(
                self.provider.features(
                    [self.samples[row] for row in lacking], [base.name for base in base_kernels]
                )
            )
            self._stores.append((store, self._places(lacking)))

        def read(name: str) -> np.ndarray:
            first = self._stores[0][0][name]
            values = np.empty((len(rows), *first.shape[1:]), first.dtype)
            for store, places in self._stores:
                for some in np.array_split(np.flatnonzero(places[rows] >= 0), len(rows) // 256 + 1):
                    values[some] = store[name][places[rows[some]]]
            return values

        return read

    def average(self, weights: Floats, rows: Indices) -> tuple[Indices, Floats]:
        # The rows that selection has worked on go last, and their corner of the kernel is copied.
        new, known = np.setdiff1d(rows, self.sample), np.flatnonzero(np.isin(self.sample, rows))
        rows, workers = np.concatenate([new, self.sample[known]]), self.provider.workers
        base_kernels = self.base_kernels(weights)
        total = np.zeros((len(rows), len(rows)), np.float32)
        if len(new):
            features, samples = self.features(base_kernels, rows), [self.samples[row] for row in rows]
            for base in workers.progress(base_kernels, "Building the final kernel", len(base_kernels)):
                vectors = feature(base.name).unpack(features(base.name))
                distances = self.provider.distances(base.name, samples, vectors, workers.map, first=len(new))
                total += base.weighted_kernel(distances)
                del vectors, distances
        total[len(new) :, len(new) :] = among(average(self.kernels, weights), known)
        return rows, total

    def across(self, weights: Floats, rows: Indices, others: Indices) -> Iterator[tuple[Indices, Floats]]:
        base_kernels = self.base_kernels(weights)
        stored = self.features(base_kernels, others)
        kernels = {base.name: StoredKernel(base, stored(base.name)) for base in base_kernels}

        def kernel_rows(batch: list[Features]) -> Floats:
            total = np.zeros((len(batch), len(others)), np.float32)
            for name, packed in stacked(batch, kernels).items():
                total += kernels[name](packed)
            return total

        samples = [self.samples[row] for row in rows]
        stream = self.provider.features(samples, list(kernels), "Fitting on landmarks")
        for chunk in blocks(len(rows), CHUNK):
            batch = list(islice(stream, CHUNK))
            strips = self.provider.workers.map(kernel_rows, (batch[some] for some in blocks(len(batch), 512)))
            yield rows[chunk], np.vstack(list(strips))

    def _places(self, rows: Indices) -> Indices:
        places = np.full(len(self.samples), -1)
        places[rows] = np.arange(len(rows))
        return places

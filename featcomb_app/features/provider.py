"""The features of scanned images, through the cache."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from extractors import vocabularies
from extractors.arrays import Floats
from extractors.crop_features import needs_localiser
from extractors.names import NETWORK_PREFIX, feature
from featcomb_app.digests import content_digest
from featcomb_app.errors import FeatcombError
from featcomb_app.features import networks
from featcomb_app.features.cache import Cache
from featcomb_app.features.config import FeatureConfig, Features
from featcomb_app.features.distance_cache import remembered_distances
from featcomb_app.features.samples import Sample
from featcomb_app.features.scanning import Scan
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.kernels.kernel import KERNELS
from featcomb_app.parallel.workers import Workers

#: A set with a smaller share of colour images is taken for gray.
COLOUR_SHARE = 0.02


@dataclass(frozen=True)
class FeatureProvider:
    """Gives the candidate features of any samples."""

    config: FeatureConfig
    names: list[str]
    workers: Workers
    cache: Cache | None

    def features(
        self,
        samples: Sequence[Sample],
        names: Sequence[str] | None = None,
        description: str = "Computing features",
    ) -> Iterator[Features]:
        keys = {name: self._key(name) for name in (self.names if names is None else names)}
        # One entry holds all of an image's features. A feature's name in it stands for all it depends on.
        work = partial(_features_of_batch, self.config, keys, self._config_key, self.cache)
        is_portable = not keys.keys() & self.config.networks.keys()
        return self.workers.stream(work, samples, description, len(samples), portable=is_portable)

    def distances(
        self,
        name: str,
        samples: Sequence[Sample],
        rows: NDArray,
        mapper: Map = map,
        *,
        first: int | None = None,
    ) -> Floats:
        """``pairwise_distances`` of one feature's unpacked rows, which belong to these samples."""
        key = self._config_key + self._key(name)
        digests = [sample.digest + _region_key(name, sample).encode() for sample in samples]
        return remembered_distances(
            self.cache, key, digests, KERNELS[feature(name).metric](), rows, mapper, first=first
        )

    def with_vocabularies(self, training: Sequence[Scan], seed: int) -> "FeatureProvider":
        """Learn those that the configuration lacks. Neither labels nor the images' order affect them."""
        names, config, size = self.names, self.config, self.config.view.size
        if np.mean([image.is_colour for image in training]) < COLOUR_SHARE:
            names = [name for name in names if not feature(name).needs_colour] or names
        features, learned = [feature(name) for name in names], config.vocabularies
        if vocabularies.shapes(features, size).keys() - learned.keys():
            chosen = _vocabulary_images(training, size, seed)
            digests = [image.digest.hex() for image in chosen]
            key = content_digest([size, seed, names, digests], config.arrays())
            if self.cache and (entry := self.cache.get(key)):
                learned = FeatureConfig.vocabularies_in({name: array.copy() for name, array in entry.items()})
            else:
                decoded = self.workers.map(lambda image: image.pixels(config.view), chosen)
                pixels = list(self.workers.progress(decoded, "Learning vocabularies", len(chosen)))
                learned = vocabularies.learn(
                    features, pixels, size=size, seed=seed, known=learned, mapper=self.workers.map
                )
                if self.cache:
                    self.cache.put(key, FeatureConfig(config.view, learned).arrays())
        return replace(self, config=replace(config, vocabularies=learned), names=names)

    @cached_property
    def _config_key(self) -> str:
        return content_digest(None, self.config.arrays())

    def _key(self, name: str) -> str:
        if name not in self.config.networks:
            return name
        return f"{name} {self.config.networks[name].digest} {networks.runtime_identity()}"


def fetch_networks(
    names: list[str], known: Mapping[str, networks.Weights]
) -> tuple[list[str], dict[str, networks.Weights]]:
    """Only the networks that the user named are downloaded, not those ``known`` from an earlier model."""
    wanted = [name for name in names if name.startswith(NETWORK_PREFIX)]
    fetched = {name: (name, known[name]) if name in known else networks.fetch(name) for name in wanted}
    if len(dict(fetched.values())) < len({(name, weights.digest) for name, weights in fetched.values()}):
        raise FeatcombError("Two of the networks are in folders of the same name. Rename one.")
    renamed = (fetched[name][0] if name in fetched else name for name in names)
    return list(dict.fromkeys(renamed)), dict(fetched.values())


def _vocabulary_images(training: Sequence[Scan], size: int, seed: int) -> list[Scan]:
    """Small images have few descriptors each, so more of them are needed."""
    count = max(vocabularies.IMAGES, vocabularies.IMAGES * 128**2 // size**2)
    distinct = sorted({image.digest: image for image in training}.values(), key=lambda image: image.digest)
    return [distinct[at] for at in np.random.default_rng(seed).permutation(len(distinct))[:count]]


def _features_of_batch(
    config: FeatureConfig, keys: dict[str, str], entry_key: str, cache: Cache | None, samples: list[Sample]
) -> list[Features]:
    entries = [cache.get(entry_key + sample.digest.hex()) if cache else {} for sample in samples]
    own_keys = [{name: key + _region_key(name, sample) for name, key in keys.items()} for sample in samples]
    lacking: dict[tuple[str, ...], list[int]] = {}
    for at, entry in enumerate(entries):
        if missing := tuple(name for name, key in own_keys[at].items() if key not in entry):
            lacking.setdefault(missing, []).append(at)
    for names, positions in lacking.items():
        pixels = [samples[at].pixels(config.view) for at in positions]
        needs_crops = any(map(needs_localiser, names))
        crops = [samples[at].crop(config.view) for at in positions] if needs_crops else []
        rows = config.extract(pixels, names, crops)
        for at, row in zip(positions, rows, strict=True):
            # The features of an earlier crop are replaced, so that an entry does not grow with each run.
            entries[at] = {
                key: values for key, values in entries[at].items() if key.partition("\t")[0] not in row
            }
            entries[at] |= {own_keys[at][name]: values for name, values in row.items()}
            if cache:
                cache.put(entry_key + samples[at].digest.hex(), entries[at])
    return [
        {name: entry[key] for name, key in own.items()} for entry, own in zip(entries, own_keys, strict=True)
    ]


def _region_key(name: str, sample: Sample) -> str:
    return f"\t{sample.region}" if needs_localiser(name) else ""

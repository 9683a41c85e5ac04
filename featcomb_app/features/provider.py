"""The features of scanned images, through the cache, and the recipe that they are made by."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from extractors import vocabularies
from extractors.arrays import Floats
from extractors.close_look import needs_finder
from extractors.names import NETWORK_PREFIX, feature
from featcomb_app.digests import content_digest
from featcomb_app.errors import FeatcombError
from featcomb_app.features import networks
from featcomb_app.features.cache import Cache
from featcomb_app.features.distance_cache import remembered_distances
from featcomb_app.features.recipe import Features, Recipe
from featcomb_app.features.samples import Sample
from featcomb_app.features.scanning import Scan
from featcomb_app.images.view import View
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.kernels.kernel import KERNELS
from featcomb_app.parallel.workers import Workers

#: A set with a smaller share of colour images is taken for gray.
COLOUR_SHARE = 0.02


@dataclass(frozen=True)
class FeatureProvider:
    """Gives the candidate features of any samples."""

    recipe: Recipe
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
        work = partial(_features_of_batch, self.recipe, keys, self._recipe_key, self.cache)
        return self.workers.stream(
            work,
            samples,
            description,
            len(samples),
            portable=not keys.keys() & self.recipe.networks.keys(),
        )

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
        key, digests = (
            self._recipe_key + self._key(name),
            [sample.digest + _place(name, sample).encode() for sample in samples],
        )
        return remembered_distances(
            self.cache, key, digests, KERNELS[feature(name).metric](), rows, mapper, first=first
        )

    @cached_property
    def _recipe_key(self) -> str:
        return content_digest(None, self.recipe.arrays())

    def _key(self, name: str) -> str:
        if (inspector := self.recipe.inspector) and needs_finder(name):
            return f"{name}\t{inspector.finder.settings} {inspector.scale}"
        if name not in self.recipe.networks:
            return name
        return f"{name} {self.recipe.networks[name].digest} {networks.runtime_identity()}"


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


def learn_provider(
    training: Sequence[Scan],
    names: list[str],
    start: Recipe,
    *,
    seed: int,
    workers: Workers,
    cache: Cache | None,
) -> FeatureProvider:
    """Learn the vocabularies that ``start`` lacks. Labels and the order of the images have no say."""
    if np.mean([image.is_colour for image in training]) < COLOUR_SHARE:
        names = [name for name in names if not feature(name).needs_colour] or names
    distinct = sorted({image.digest: image for image in training}.values(), key=lambda image: image.digest)
    chosen = [
        distinct[at]
        for at in np.random.default_rng(seed).permutation(len(distinct))[: _image_count(start.view)]
    ]
    features = [feature(name) for name in names]
    learned = start.vocabularies
    if vocabularies.shapes(features, start.view.size).keys() - learned.keys():
        key = content_digest(
            [start.view.size, seed, names, [image.digest.hex() for image in chosen]], start.arrays()
        )
        if cache and (entry := cache.get(key)):
            learned = Recipe.vocabularies_in({name: array.copy() for name, array in entry.items()})
        else:
            decoded = workers.map(lambda image: image.pixels(start.view), chosen)
            pixels = list(workers.progress(decoded, "Learning vocabularies", len(chosen)))
            learned = vocabularies.learn(
                features, pixels, size=start.view.size, seed=seed, known=learned, mapper=workers.map
            )
            if cache:
                cache.put(key, Recipe(start.view, learned).arrays())
    return FeatureProvider(Recipe(start.view, learned, start.networks), names, workers, cache)


def _image_count(view: View) -> int:
    """Small images have few descriptors each, so more of them are needed."""
    return max(vocabularies.IMAGES, vocabularies.IMAGES * 128**2 // view.size**2)


def _features_of_batch(
    recipe: Recipe, keys: dict[str, str], entry_key: str, cache: Cache | None, samples: list[Sample]
) -> list[Features]:
    entries = [cache.get(entry_key + sample.digest.hex()) if cache else {} for sample in samples]
    own_keys = [{name: key + _place(name, sample) for name, key in keys.items()} for sample in samples]
    lacking: dict[tuple[str, ...], list[int]] = {}
    for at, entry in enumerate(entries):
        if missing := tuple(name for name, key in own_keys[at].items() if key not in entry):
            lacking.setdefault(missing, []).append(at)
    for names, positions in lacking.items():
        looks = []
        if recipe.inspector and any(map(needs_finder, names)):
            looks = [samples[at].close_look(recipe.inspector, recipe.view) for at in positions]
        rows = recipe.extract([samples[at].pixels(recipe.view) for at in positions], names, looks)
        for at, row in zip(positions, rows, strict=True):
            # A close look at another place is replaced, so that an entry does not grow with every finder.
            entries[at] = {
                key: values for key, values in entries[at].items() if key.partition("\t")[0] not in row
            }
            entries[at] |= {own_keys[at][name]: values for name, values in row.items()}
            if cache:
                cache.put(entry_key + samples[at].digest.hex(), entries[at])
    return [
        {name: entry[key] for name, key in own.items()} for entry, own in zip(entries, own_keys, strict=True)
    ]


def _place(name: str, sample: Sample) -> str:
    return repr(sample.region) if needs_finder(name) else ""

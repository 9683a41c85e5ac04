"""Learning the vocabularies that features need, from images and never from labels."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from extractors.arrays import Floats, Pixels
from extractors.encoding.source import Shapes, Source, project
from extractors.feature import Codebook, Feature
from extractors.frame import Frame, Vocabulary

#: Descriptors to learn from, and the most images to take them from.
SAMPLES = 24_000
IMAGES = 96


def needed(features: Iterable[Feature]) -> dict[Source, list[Codebook]]:
    plan: dict[Source, list[Codebook]] = {}
    for feature in features:
        if feature.source is not None:
            codebooks = plan.setdefault(feature.source, [])
            if feature.codebook is not None and feature.codebook not in codebooks:
                codebooks.append(feature.codebook)
    return plan


def shapes(features: Iterable[Feature], size: int) -> dict[str, Shapes]:
    """The shape of every array of every vocabulary that the features need."""
    plan = needed(features)
    return {source.name: source.shapes() for source in plan} | {
        codebook.name: codebook.shapes(size) for codebooks in plan.values() for codebook in codebooks
    }


def learn(
    features: Iterable[Feature],
    images: Sequence[Pixels],
    *,
    size: int,
    seed: int,
    known: Mapping[str, Vocabulary] | None = None,
    mapper: Callable[..., Iterable] = map,
) -> dict[str, Vocabulary]:
    """Each vocabulary has its own random stream, so it is the same whichever others are learned with it."""
    learned = dict(known or {})
    plan = {
        source: [codebook for codebook in codebooks if codebook.name not in learned]
        for source, codebooks in needed(features).items()
    }
    sources = [source for source in plan if plan[source] or source.name not in learned]

    def random(*names: object) -> np.random.Generator:
        return np.random.default_rng([seed, zlib.crc32(repr(names).encode())])

    def sample(number: int) -> list[Floats]:
        frame, count, drawn = Frame(images[number]), SAMPLES // len(images), []
        for source in sources:
            values = frame.shared(source.describe).values
            rows = random(source.name, number).permutation(len(values))[:count]
            drawn.append(source.standardise(values[rows])[0])
        return drawn

    samples = list(mapper(sample, range(len(images)))) if sources else []

    def learn_source(column: int) -> dict[str, Vocabulary]:
        source, values = sources[column], np.concatenate([row[column] for row in samples])
        projection = learned.get(source.name) or source.learn(values)
        projected = project(values, projection)
        return {source.name: projection} | {
            codebook.name: codebook.learn(projected, size, random(codebook.name)) for codebook in plan[source]
        }

    for vocabularies in list(mapper(learn_source, range(len(sources)))):
        learned |= vocabularies
    return learned

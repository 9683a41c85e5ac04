"""Ways to make a feature out of a step, for the tables."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from extractors.arrays import Floats
from extractors.encoding.codings import CODINGS
from extractors.encoding.covariance import second_moments
from extractors.encoding.fisher import Invariance, cell_moments, fisher_vector, pooled_fisher_vector
from extractors.encoding.mixture import Mixture
from extractors.encoding.pyramid import levels
from extractors.encoding.source import Source
from extractors.encoding.words import Words, bag_of_words
from extractors.feature import Feature
from extractors.frame import Frame

WORDS = 500
WORD_SIDE = 4
#: Fisher and super vectors are dozens of values a word, so they get fewer words and cells.
LONG_CODE_WORDS = 64
LONG_CODE_SIDE = 2
FISHER_CODINGS = ("fisher", "improved-fisher")


def shared(step: Callable[..., Floats], *arguments: Hashable) -> Callable[[Frame], Floats]:
    return lambda frame: frame.shared(step, *arguments)


def histogram(description: str, step: Callable[[Frame], Floats], *steps: str, **options: Any) -> Feature:
    return Feature(description, shared(step), steps, **options)


def one_level(feature: Feature, side: int, description: str) -> Feature:
    """The level of a feature's pyramid that has ``side`` x ``side`` cells."""

    def compute(frame: Frame) -> Floats:
        return next(level for level in levels(feature.compute(frame), feature.pyramid) if len(level) == side)

    return replace(feature, description=description, compute=compute, pyramid=None)


def words(
    description: str,
    source: Source,
    *,
    coding: str = "hard",
    pooling: str = "sum",
    count: int = WORDS,
    side: int = WORD_SIDE,
) -> Feature:
    """A pyramid of coded descriptors. Histograms get a chi-squared kernel, and signed codes a linear one."""
    steps = (source.name, f"words {source.name}")
    if coding in FISHER_CODINGS:
        mixture = Mixture(source, count, scaled=False)
        compute = shared(_fisher_pyramid, mixture, coding == "improved-fisher")
        return Feature(description, compute, steps, "linear", source, mixture)
    codebook = Words(source, count)
    side = LONG_CODE_SIDE if coding == "super-vector" else side
    cells = shared(bag_of_words, codebook, side, coding, pooling)
    pool = np.add if pooling == "sum" else np.maximum
    if CODINGS[coding].signed and pooling == "sum":
        return Feature(
            description,
            lambda frame: _joined(list(levels(cells(frame), pool))),
            steps,
            "linear",
            source,
            codebook,
        )
    return Feature(description, cells, steps, "chi2", source, codebook, pool, favours_whole=side == WORD_SIDE)


def fisher(description: str, mixture: Mixture, invariance: Invariance, *, layout: bool) -> Feature:
    source = mixture.source
    compute = shared(pooled_fisher_vector, mixture, layout, invariance)
    steps = (source.name, f"{'layout' if layout else 'moments'} {source.name}")
    return Feature(description, compute, steps, "linear", source, mixture, needs_colour=source.needs_colour)


def covariance(description: str, source: Source, floor: float = 1e-4) -> Feature:
    compute = shared(second_moments, source, floor)
    steps = (source.name, f"covariance {source.name}")
    return Feature(description, compute, steps, "euclidean", source, needs_colour=source.needs_colour)


def _fisher_pyramid(frame: Frame, mixture: Mixture, improved: bool) -> Floats:
    cells = cell_moments(frame, mixture, LONG_CODE_SIDE).sum(axis=2)
    vocabulary = frame.vocabularies[mixture.name]
    regions = (cells, cells.sum(axis=(0, 1)))
    return _joined([fisher_vector(sums, vocabulary, improved=improved) for sums in regions])


def _joined(parts: list[Floats]) -> Floats:
    """Pyramid levels end to end, each of unit length."""
    return np.concatenate([part.ravel() / max(np.linalg.norm(part), np.float32(1e-12)) for part in parts])

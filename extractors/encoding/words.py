"""Bags of visual words."""

from dataclasses import dataclass

import numpy as np

from extractors.arrays import Floats
from extractors.encoding.codings import encode
from extractors.encoding.nearest import nearest_words
from extractors.encoding.pyramid import cell_numbers
from extractors.encoding.source import Shapes, Source, projected_descriptors
from extractors.frame import Frame, Vocabulary

SAMPLES_PER_WORD = 40
ITERATIONS = 8


@dataclass(frozen=True)
class Words:
    source: Source
    count: int

    @property
    def name(self) -> str:
        return f"{self.source.name}-{self.count}-words"

    def shapes(self, size: int) -> Shapes:
        return {"words": (self.count, self.source.dimensions), "spread": (1,)}

    def learn(self, samples: Floats, size: int, random: np.random.Generator) -> Vocabulary:
        samples = random.permutation(samples)[: SAMPLES_PER_WORD * self.count]
        words = k_means(samples, self.count, random)
        spread = np.mean(nearest_words(samples, words, 1)[1] ** 2)
        return {"words": words, "spread": np.array([spread], np.float32)}


def k_means(samples: Floats, count: int, random: np.random.Generator) -> Floats:
    """Lloyd's algorithm from random samples. A word that attracts nothing starts again elsewhere."""
    words = samples[random.choice(len(samples), count, replace=len(samples) < count)]
    columns = np.ascontiguousarray(samples.T, np.float64)
    for _ in range(ITERATIONS):
        nearest = nearest_words(samples, words, 1)[0][:, 0].astype(np.intp)
        members = np.bincount(nearest, minlength=count)
        sums = np.column_stack([np.bincount(nearest, column, count) for column in columns])
        words = (sums / np.maximum(members, 1)[:, None]).astype(np.float32)
        words[members == 0] = samples[random.choice(len(samples), np.count_nonzero(members == 0))]
    return words


def bag_of_words(frame: Frame, words: Words, side: int, coding: str, pooling: str) -> Floats:
    """The codes of the descriptors, pooled in each cell: shape (side, side, code length)."""
    (values, positions), _ = frame.shared(projected_descriptors, words.source)
    vocabulary = frame.vocabularies[words.name]
    cells = cell_numbers(positions, side)
    return encode(
        values,
        vocabulary["words"],
        cells,
        side * side,
        coding=coding,
        pooling=pooling,
        spread=float(vocabulary["spread"][0]),
    ).reshape(side, side, -1)

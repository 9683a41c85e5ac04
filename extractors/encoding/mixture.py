"""Mixtures of Gaussians with diagonal covariances, and the moments of the descriptors that each explains."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.encoding.nearest import nearest_words
from extractors.encoding.posteriors import add_moments
from extractors.encoding.source import Shapes, Source
from extractors.encoding.words import k_means
from extractors.frame import Vocabulary

SAMPLES_PER_COMPONENT = 400
ITERATIONS = 4
#: Added to every variance, as a share of the data's.
VARIANCE_FLOOR = 0.01
#: Descriptors whose log densities are held at once, which keeps them in the cache.
_BLOCK = 2000
FULL_SIZE = 256


@dataclass(frozen=True)
class Mixture:
    source: Source
    count: int
    #: Whether images below the full working size, which have fewer descriptors, get fewer components.
    scaled: bool = True

    @property
    def name(self) -> str:
        return f"{self.source.name}-{self.count}-{'mixture' if self.scaled else 'fixed-mixture'}"

    def components(self, size: int) -> int:
        return max(4, self.count * min(size, FULL_SIZE) // FULL_SIZE) if self.scaled else self.count

    def shapes(self, size: int) -> Shapes:
        shape = (self.components(size), self.source.dimensions)
        return {"log_weights": shape[:1], "means": shape, "log_variances": shape}

    def learn(self, samples: Floats, size: int, random: np.random.Generator) -> Vocabulary:
        count = self.components(size)
        sample = random.permutation(samples)[: SAMPLES_PER_COMPONENT * max(count, 32)]
        return fit_mixture(sample, count, random)


def fit_mixture(samples: Floats, count: int, random: np.random.Generator) -> Vocabulary:
    """Expectation maximisation, starting from k-means."""
    nearest = nearest_words(samples, k_means(samples, count, random), 1)[0]
    powers, overall = with_powers(samples), samples.var(axis=0)
    overall += 1e-4 * overall.max() + 1e-8
    mixture = _maximise((nearest == np.arange(count)).T @ powers, overall)
    for _ in range(ITERATIONS):
        mixture = _maximise(moments(powers, mixture, np.zeros(len(samples), np.int32), 1)[0], overall)
    return mixture


def _maximise(sums: Floats, overall: Floats) -> Vocabulary:
    # One imagined sample keeps an empty component well defined.
    first, second, counts = *np.split(sums[:, :-1], 2, axis=1), sums[:, -1:]
    means = first / np.maximum(counts, 1e-3)
    scatter = np.maximum(second - counts * means**2, 0)
    variances = (scatter + overall) / (counts + 1) + VARIANCE_FLOOR * overall
    weights = (counts[:, 0] + 1) / (counts + 1).sum()
    return {"log_weights": np.log(weights), "means": means, "log_variances": np.log(variances)}


def with_powers(values: Floats) -> Floats:
    """Each descriptor, its square and 1, side by side: log densities and moments are both linear in these."""
    powers = np.empty((len(values), 2 * values.shape[1] + 1), np.float32)
    _fill_powers(values, powers)
    return powers


def moments(powers: Floats, mixture: Vocabulary, bins: NDArray[np.int32], bin_count: int) -> Floats:
    """The posterior-weighted sums of ``powers`` in each bin: shape (bins, components, 2 * dimensions + 1)."""
    means, precisions = mixture["means"], np.exp(-mixture["log_variances"])
    constants = mixture["log_weights"] - (means**2 * precisions + mixture["log_variances"]).sum(axis=1) / 2
    weights = np.column_stack([means * precisions, -precisions / 2, constants])
    sums = np.zeros((bin_count, len(means), powers.shape[1]), np.float32)
    for start in range(0, len(powers), _BLOCK):
        block = powers[start : start + _BLOCK]
        add_moments(block, weights @ block.T, bins[start : start + _BLOCK], sums)
    return sums


@compiled
def _fill_powers(values: Floats, powers: Floats) -> None:
    dimensions = values.shape[1]
    for row in range(len(values)):
        squares = powers[row, dimensions:]
        for index in range(dimensions):
            powers[row, index] = values[row, index]
        for index in range(dimensions):
            squares[index] = values[row, index] * values[row, index]
        squares[dimensions] = 1

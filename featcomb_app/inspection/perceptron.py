"""A perceptron with one hidden layer that tells defective cells from good ones.

This is multiple-instance learning: it learns from bags of cells, so a label need not say which of them holds
the defect. Each bag keeps its highest-scoring cells: the hard negatives of a good bag, or a bad one's defect.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices

HIDDEN = 64
_BAGS_A_STEP, _REMEMBERED, _MOST_TRIES = 16, 16, 128
_RATE, _DECAY, _NOISE = 0.01, 0.03, 0.2


class Kind(IntEnum):
    GOOD = 0
    MASKED = 1
    SYNTHETIC = 2
    #: A bad image without a mask.
    UNMASKED = 3


#: The number and weight of a bag's highest-scoring cells that a step learns from, then of random ones.
_BATCH_SHARES = {
    Kind.GOOD: (8, 1.2, 8, 0.5),
    Kind.MASKED: (3, 0.5, 8, 0.5),
    Kind.SYNTHETIC: (3, 0.1, 8, 0.1),
    Kind.UNMASKED: (10, 1.0, 0, 0.0),
}

#: The row of an image, a kind, and `(count, features)` cells, the oddest first.
Bag = tuple[int, Kind, NDArray[np.int8]]


class Bags:
    def __init__(self, bags: Sequence[Bag]) -> None:
        rows, kinds, cells = zip(*bags, strict=True)
        self.rows, self.kinds, self.cells = np.array(rows), np.array(kinds), np.concatenate(cells)
        self.sizes = np.array([len(one) for one in cells])
        self.starts = np.cumsum(self.sizes) - self.sizes

    def draw(self, bags: Indices, count: int, random: np.random.Generator) -> Indices:
        offsets = random.integers(2**31, size=(len(bags), count)) % self.sizes[bags, None]
        return self.starts[bags, None] + offsets


def odds(cells: NDArray, arrays: Mapping[str, NDArray]) -> Floats:
    """The log odds that each cell, along the last axis, is defective."""
    hidden = cells.reshape(-1, cells.shape[-1]).astype(np.float32) @ arrays["weights"]
    hidden += arrays["biases"]
    return (np.maximum(hidden, 0, out=hidden) @ arrays["votes"] + arrays["prior"]).reshape(cells.shape[:-1])


def fit_perceptron(bags: Bags, usable: NDArray[np.bool_], steps: int, seed: int) -> dict[str, Floats]:
    """From the bags of the images that are `usable`, of which some must be good."""
    random = np.random.default_rng(seed)
    pools = {kind: np.flatnonzero(usable[bags.rows] & (bags.kinds == kind)) for kind in Kind}
    usual = bags.draw(random.choice(pools[Kind.GOOD], 256), 16, random)
    network = _Network(bags.cells[usual.ravel()], random)
    hardest = bags.starts[:, None] + np.arange(_REMEMBERED) % bags.sizes[:, None]
    for step in range(1, steps + 1):
        arrays, batches = network.arrays(), []
        for kind, pool in pools.items():
            # Until it knows some defects, it would settle on the wrong cells of images without masks.
            if not len(pool) or (kind is Kind.UNMASKED and step < steps // 5):
                continue
            top, top_weight, others, others_weight = _BATCH_SHARES[kind]
            if kind is Kind.UNMASKED:
                top_weight *= len(pool) / (len(pool) + len(pools[Kind.MASKED]))
            # Enough to try each cell about three times in all.
            tries = min(max(others, 1 + 3 * bags.sizes[pool].sum() // (steps * _BAGS_A_STEP)), _MOST_TRIES)
            batch = pool[random.integers(len(pool), size=_BAGS_A_STEP)]
            fresh = bags.draw(batch, tries, random)
            tried = np.hstack([hardest[batch], fresh])
            order = np.argsort(-odds(bags.cells.take(tried, axis=0), arrays), axis=1)[:, :_REMEMBERED]
            hardest[batch] = best = np.take_along_axis(tried, order, axis=1)
            for cells, weight in ((best[:, :top], top_weight), (fresh[:, :others], others_weight)):
                shares = np.full(cells.size, weight / max(cells.size, 1), np.float32)
                batches.append((cells.ravel(), np.full(cells.size, kind is not Kind.GOOD), shares))
        picked, is_defect, shares = map(np.concatenate, zip(*batches, strict=True))
        network.learn(bags.cells[picked], is_defect, shares, step, _RATE * min(1, 2.02 - 2 * step / steps))
    return network.arrays()


class _Network:
    """Adam on the logistic loss, from standardised inputs with a little noise."""

    def __init__(self, usual: NDArray[np.int8], random: np.random.Generator) -> None:
        self._centre = usual.mean(axis=0, dtype=np.float32)
        self._spread = usual.std(axis=0, dtype=np.float32) + 1
        self._random, self._noise = random, _NOISE * random.standard_normal(usual.shape, np.float32)
        self._values = random.normal(0, 0.05, (usual.shape[1] + 2) * HIDDEN + 1).astype(np.float32)
        layers, self._prior = self._values[:-1].reshape(-1, HIDDEN), self._values[-1:]
        self._weights, self._biases, self._votes = layers[:-2], layers[-2], layers[-1]
        self._votes *= 4
        self._momentum, self._power = np.zeros((2, len(self._values)), np.float32)

    def arrays(self) -> dict[str, Floats]:
        weights = self._weights / self._spread[:, None]
        biases = self._biases - self._centre @ weights
        return {"weights": weights, "biases": biases, "votes": self._votes, "prior": self._prior}

    def learn(self, cells: NDArray, is_defect: NDArray, shares: Floats, step: int, rate: float) -> None:
        inputs = (cells - self._centre) / self._spread
        inputs += self._noise[self._random.integers(len(self._noise) - len(inputs)) :][: len(inputs)]
        hidden = np.maximum(inputs @ self._weights + self._biases, 0)
        errors = ((np.tanh((hidden @ self._votes + self._prior) / 2) + 1) / 2 - is_defect) * shares
        hidden_errors = errors[:, None] * self._votes * (hidden > 0)
        slope = np.concatenate(
            [(inputs.T @ hidden_errors).ravel(), hidden_errors.sum(axis=0), errors @ hidden, [errors.sum()]]
        )
        self._momentum += 0.1 * (slope - self._momentum)
        self._power += 0.01 * (slope**2 - self._power)
        direction = self._momentum / (np.sqrt(self._power / (1 - 0.99**step)) + 1e-6)
        self._values -= rate * (direction + _DECAY * self._values)

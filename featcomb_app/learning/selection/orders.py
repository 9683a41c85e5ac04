"""The orders in which IAC may add features to the average (section 3.3 of the paper)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices

Order = Callable[[NDArray[np.floating], int], Indices]


def descending(scores: NDArray[np.floating], seed: int) -> Indices:
    """Strongest first; equal features keep their given order."""
    return np.argsort(-np.asarray(scores), kind="stable")


def ascending(scores: NDArray[np.floating], seed: int) -> Indices:
    """Weakest first."""
    return descending(scores, seed)[::-1]


def mixed(scores: NDArray[np.floating], seed: int) -> Indices:
    """The strongest and the weakest of those left, by turns."""
    ranking = descending(scores, seed)
    return np.column_stack([ranking, ranking[::-1]]).ravel()[: len(ranking)]


def shuffled(scores: NDArray[np.floating], seed: int) -> Indices:
    """An order that depends on the seed alone."""
    return np.random.default_rng(seed).permutation(len(scores))


ORDERS: dict[str, Order] = {
    "descending": descending,
    "ascending": ascending,
    "mixed": mixed,
    "random": shuffled,
}

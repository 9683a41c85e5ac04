"""Groups of images, each known by the row of its first member."""

from collections.abc import Hashable, Iterable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from extractors.arrays import Indices


def first_alike(keys: Iterable[Hashable]) -> Indices:
    """For each key, where it first occurs. None is like nothing else."""
    first: dict[Hashable, int] = {}
    firsts = [at if key is None else first.setdefault(key, at) for at, key in enumerate(keys)]
    return np.array(firsts, np.intp)


def linked(pairs: Indices, count: int) -> Indices:
    """The groups of ``count`` rows that chains of (pairs, 2) links make."""
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return first_alike(connected_components(links, directed=False)[1].tolist())


def joined(one: Indices, other: Indices) -> Indices:
    """The smallest groups that keep those of both kinds whole."""
    rows = np.tile(np.arange(len(one)), 2)
    return linked(np.column_stack([rows, np.concatenate([one, other])]), len(one))

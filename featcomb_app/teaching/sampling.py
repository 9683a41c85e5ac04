"""Query strategies: the images that would teach the most, or a set that can be accepted at once."""

from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.solvers.cholesky import invert_factor
from featcomb_app.learning.solvers.least_squares import OFFSET, RIDGE
from featcomb_app.teaching.learner import Snapshot
from featcomb_app.teaching.pool import gram

COVERS, DOUBTFUL, UNFAMILIAR, CHECK = "covers the folder", "in doubt", "unfamiliar", "random check"
#: One image in so many is a random check, until there are enough.
CHECK_EVERY, ENOUGH_CHECKS = 12, 30
#: The choice is among so many images, and is told apart from so many of the latest labelled ones.
COVER_CANDIDATES, DOUBT_CANDIDATES, MOST_KNOWN = 800, 300, 600


def random_checks(labelled: Collection[int], usable: NDArray[np.bool_]) -> list[int]:
    """The images are in random order. So a labelled run from the first is a fair sample."""
    return list(takewhile(labelled.__contains__, map(int, np.flatnonzero(usable))))


def most_informative(
    snapshot: Snapshot, labelled: Sequence[int], is_open: NDArray[np.bool_], count: int
) -> list[tuple[int, str]]:
    """Rows with the reason for each, from those that are open."""
    ready, guesses = snapshot.pool.ready, snapshot.guesses
    rows, known = np.flatnonzero(is_open & ready), [row for row in labelled if ready[row]][-MOST_KNOWN:]
    if guesses is None or not known:
        rows = rows[: max(COVER_CANDIDATES, 2 * count)]
        return [(row, COVERS) for row in _varied(snapshot.vectors, rows, known, None, count)]
    usable = is_open.copy()
    usable[list(labelled)] = True
    wanted = max(ENOUGH_CHECKS - len(random_checks(set(labelled), usable & ready)), 0)
    checks, rows = np.split(rows, [min(count // CHECK_EVERY, wanted)])
    rows = rows[np.argsort(-guesses.uncertainty[rows], kind="stable")[: max(DOUBT_CANDIDATES, 2 * count)]]
    chosen = _varied(snapshot.vectors, rows, known, guesses.uncertainty[rows], count - len(checks))
    return [(row, UNFAMILIAR if guesses.unfamiliar[row] else DOUBTFUL) for row in chosen] + [
        (int(row), CHECK) for row in checks
    ]


def _varied(
    vectors: Floats, rows: Indices, known: list[int], uncertainty: Floats | None, count: int
) -> list[int]:
    """Greedily, by what is still unexplained under a Gaussian process, so that no two picks say the same.

    Without ``uncertainty``, a pick explains the most variance. With it, it and its neighbours are uncertain.
    """
    covariance = gram(vectors[rows]) + np.float32(OFFSET)
    if known:
        root = invert_factor(gram(vectors[known]) + np.float32(OFFSET), RIDGE)
        explained = root @ (vectors[known] @ vectors[rows].T + np.float32(OFFSET))
        covariance -= explained.T @ explained
    at_first, picks = np.maximum(covariance.diagonal(), 1e-6), list[int]()
    for _ in range(min(count, len(rows))):
        variances = np.maximum(covariance.diagonal(), 0) + np.float32(RIDGE)
        if uncertainty is None:
            gains = np.einsum("ij,ij->i", covariance, covariance) / variances
        else:
            gains = uncertainty * np.sqrt(
                np.maximum(covariance, 0) ** 2 @ (uncertainty / at_first) / variances
            )
        gains[picks] = -1
        picks.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])
    return rows[picks].tolist()


def look_alikes(snapshot: Snapshot, anchor: int, is_open: NDArray[np.bool_], count: int) -> list[int]:
    """The open images that are most like one, of those that have the same guess."""
    is_alike = is_open & snapshot.pool.ready
    if (guesses := snapshot.guesses) and is_open[anchor]:
        is_alike &= (guesses.assigned == guesses.assigned[anchor]).all(axis=1)
    rows = np.flatnonzero(is_alike)
    vectors = snapshot.vectors
    # The mean is taken off, or an image that is a little like all others would be in every grid.
    closeness = vectors @ (vectors[anchor] - vectors[snapshot.pool.landmarks.rows].mean(axis=0) / 2)
    closeness[anchor] = np.inf
    return rows[np.argsort(-closeness[rows], kind="stable")[:count]].tolist()

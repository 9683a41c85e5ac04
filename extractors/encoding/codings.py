"""The coding schemes of a bag of words, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.encoding import reconstruction, saliency, voting
from extractors.encoding.pooling import Coder, pool
from extractors.encoding.super_vector import super_vector


@dataclass(frozen=True)
class Coding:
    code: Coder
    default_pooling: Literal["sum", "max"]
    signed: bool = False
    """Whether sum pooling can give negative values. Max pooling takes magnitudes, so it never does."""
    width: Callable[[int, int], int] = lambda word_count, dimensions: word_count


CODINGS: dict[str, Coding] = {
    "hard": Coding(voting.hard, "sum"),
    "soft": Coding(voting.soft, "sum"),
    "localized-soft": Coding(voting.localized_soft, "max"),
    "sparse": Coding(reconstruction.sparse, "max", signed=True),
    "llc": Coding(reconstruction.llc, "max", signed=True),
    "super-vector": Coding(
        super_vector, "sum", signed=True, width=lambda word_count, dimensions: word_count * (dimensions + 1)
    ),
    "sac": Coding(saliency.sac, "max"),
    "gsc": Coding(saliency.gsc, "max"),
    "glsc": Coding(saliency.glsc, "max"),
    "global-sac": Coding(saliency.global_sac, "max"),
    "global-gsc": Coding(saliency.global_gsc, "max"),
}


def encode(
    descriptors: Floats,
    words: Floats,
    cells: NDArray[np.int32],
    cell_count: int,
    *,
    coding: str,
    pooling: str,
    spread: float,
) -> Floats:
    """Code `(N, D)` descriptors on `(M, D)` words and pool them by cell: `(cell_count, width)`, unnormalised.

    `spread` is the mean squared distance from a training descriptor to its nearest word. It sets the scale,
    so that the result does not depend on the descriptors' unit. An empty cell is all zeros.
    """
    if coding not in CODINGS:
        raise ValueError(f"Unknown coding {coding!r}: choose from {', '.join(CODINGS)}.")
    descriptors = np.ascontiguousarray(descriptors, dtype=np.float32)
    words = np.ascontiguousarray(words, dtype=np.float32)
    # A vocabulary with a word for every distinct training descriptor has no spread.
    spread = max(float(spread), 1e-6 * float(np.vdot(words, words)) / len(words), 1e-20)
    scheme = CODINGS[coding]
    codes = scheme.code(descriptors, words, spread)
    return pool(codes, cells, cell_count, width=scheme.width(*words.shape), pooling=pooling)

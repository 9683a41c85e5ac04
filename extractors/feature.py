"""What the rest of the system knows about a feature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from extractors.encoding.mixture import Mixture
from extractors.encoding.source import Source
from extractors.encoding.words import Words
from extractors.frame import Frame
from extractors.packing import PACKINGS, Directions

#: ``chi2`` compares histograms, ``euclidean`` points, and the others directions. All but ``linear`` give a
#: kernel ``exp(-d / d0)``.
Metric = Literal["chi2", "linear", "angular", "euclidean"]
Codebook = Words | Mixture


@dataclass(frozen=True)
class Feature:
    description: str
    #: For ``chi2``, non-negative values of shape (side, side, bins); otherwise any shape.
    compute: Callable[[Frame], NDArray]
    #: The rows of the table of costs that it needs.
    steps: tuple[str, ...]
    metric: Metric = "chi2"
    source: Source | None = None
    codebook: Codebook | None = None
    #: How cells join into coarser pyramid levels; None for a single level.
    pyramid: np.ufunc | None = np.add
    needs_colour: bool = False
    #: Histograms of many bins are noisy in small cells, so each coarser level counts double, not half.
    favours_whole: bool = False

    @property
    def packing(self) -> Directions:
        return PACKINGS[self.metric]

    def pack(self, values: NDArray) -> NDArray[np.uint8] | NDArray[np.int8]:
        return self.packing.pack(np.ascontiguousarray(values, np.float32))

    def unpack(self, packed: NDArray) -> NDArray:
        return self.packing.unpack(packed, self.pyramid, self.favours_whole)

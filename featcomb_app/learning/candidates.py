"""The kernels that the pipeline chooses among, as it asks for them."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from extractors.arrays import Floats, Indices
from extractors.costs import Costs
from featcomb_app.learning.selection.iac import average


class Candidates(Protocol):
    """Only a sample needs every kernel, so a large set can compute the rest once they are chosen."""

    #: The rows that selection looks at, and their (candidates, rows, rows) kernels.
    sample: Indices
    kernels: Floats
    costs: Costs
    #: Those that are known to be strong.
    favoured: Sequence[int]

    def average(self, weights: Floats, rows: Indices) -> tuple[Indices, Floats]:
        """These rows, perhaps in another order, and the weighted average of the kernels among them."""

    def across(self, weights: Floats, rows: Indices, others: Indices) -> Iterator[tuple[Indices, Floats]]:
        """A chunk of the rows at a time, with its average kernel against the others."""


class KernelStack:
    """Candidates whose kernels are all at hand, in one (candidates, rows, rows) array."""

    favoured: Sequence[int] = ()

    def __init__(self, kernels: Floats, sample: Indices) -> None:
        self._all, self.sample, self.costs = kernels, sample, Costs.equal(len(kernels))
        self.kernels = among(kernels, sample)

    def average(self, weights: Floats, rows: Indices) -> tuple[Indices, Floats]:
        return rows, among(average(self._all, weights), rows)

    def across(self, weights: Floats, rows: Indices, others: Indices) -> Iterator[tuple[Indices, Floats]]:
        yield rows, average(self._all, weights)[np.ix_(rows, others)]


def among(kernels: Floats, rows: Indices) -> Floats:
    """One kernel or a stack of them, among some rows in rising order. All of them make no copy."""
    return kernels if len(rows) == kernels.shape[-1] else kernels.take(rows, axis=-2).take(rows, axis=-1)

"""The ways to select and to fit that the pipeline can be given."""

from dataclasses import dataclass, replace

import numpy as np

from extractors.arrays import Floats
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.candidates import Candidates
from featcomb_app.learning.selection import closed_form, iac
from featcomb_app.learning.selection.trials import Trials
from featcomb_app.learning.solvers.least_squares import Solution, fit_least_squares
from featcomb_app.learning.solvers.svm import fit_svm
from featcomb_app.learning.targets.target import Target


@dataclass(frozen=True)
class Method:
    """The default: IAC in closed form, under the least-squares SVM."""

    #: The most rows that selection looks at.
    sample_size: int = 1024

    def select(
        self, candidates: Candidates, target: Target, seed: int, mapper: Map, estimate: bool
    ) -> iac.Selection:
        trials = Trials(candidates.kernels, target, candidates.costs)
        return closed_form.select(
            trials, seed=seed, favoured=candidates.favoured, estimate=estimate, mapper=mapper
        )

    def fit(self, kernel: Floats, target: Target, selection: iac.Selection, seed: int) -> Solution:
        """The kernel may be overwritten."""
        return fit_least_squares(kernel, target, selection.ridge)


@dataclass(frozen=True)
class PaperMethod(Method):
    """The paper's IAC, under the one-versus-all SVM. It learns classes only."""

    #: The paper selects on all the training images. Past this many, we take a sample too.
    sample_size: int = 3200
    order: str = "descending"

    def select(
        self, candidates: Candidates, target: Target, seed: int, mapper: Map, estimate: bool
    ) -> iac.Selection:
        return iac.select(
            candidates.kernels, target, seed=seed, order=self.order, estimate=estimate, mapper=mapper
        )

    def fit(self, kernel: Floats, target: Target, selection: iac.Selection, seed: int) -> Solution:
        held_out = iac.svm_scorer(target, seed)(kernel) if selection.held_out is None else selection.held_out
        return Solution(*fit_svm(kernel, target.strata, target.stratum_count), held_out)


class PlainAverage(Method):
    """The control: the default's classifier and its choice of ridge, with no selection and no weights."""

    def select(
        self, candidates: Candidates, target: Target, seed: int, mapper: Map, estimate: bool
    ) -> iac.Selection:
        count = len(candidates.kernels)
        equal = np.full(count, 1 / count, np.float32)
        ridge = Trials(candidates.kernels, target, candidates.costs).with_best_ridge(equal).ridge
        return replace(iac.Selection.given(equal, ridge), selection_bias=np.zeros_like(target.encoded))


def method_for(preset: str) -> Method:
    return PaperMethod() if preset == "paper" else Method()

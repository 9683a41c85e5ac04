"""The ways to select and to fit that the pipeline can be given."""

from dataclasses import dataclass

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

    seed: int = 0
    mapper: Map = map
    #: Whether selection measures its own optimistic bias, so that the held-out scores are corrected for it.
    estimate: bool = False
    #: The most rows that selection looks at.
    sample_size: int = 1024

    def select(self, candidates: Candidates, target: Target) -> iac.Selection:
        trials, favoured = Trials(candidates.kernels, target, candidates.costs), candidates.favoured
        return closed_form.select(
            trials, seed=self.seed, favoured=favoured, estimate=self.estimate, mapper=self.mapper
        )

    def fit(self, kernel: Floats, target: Target, selection: iac.Selection) -> Solution:
        """The kernel may be overwritten."""
        return fit_least_squares(kernel, target, selection.ridge)


@dataclass(frozen=True)
class PaperMethod(Method):
    """The paper's IAC, under the one-versus-all SVM. It learns classes only."""

    #: The paper selects on all the training images. Past this many, we take a sample too.
    sample_size: int = 3200
    order: str = "descending"

    def select(self, candidates: Candidates, target: Target) -> iac.Selection:
        kernels = candidates.kernels
        return iac.select(
            kernels, target, seed=self.seed, order=self.order, estimate=self.estimate, mapper=self.mapper
        )

    def fit(self, kernel: Floats, target: Target, selection: iac.Selection) -> Solution:
        if (held_out := selection.held_out) is None:
            held_out = iac.svm_scorer(target, self.seed)(kernel)
        return Solution(*fit_svm(kernel, target.strata, target.stratum_count), held_out)


class PlainAverage(Method):
    """The control: the default's classifier and its choice of ridge, with no selection and no weights."""

    def select(self, candidates: Candidates, target: Target) -> iac.Selection:
        count = len(candidates.kernels)
        equal = np.full(count, 1 / count, np.float32)
        ridge = Trials(candidates.kernels, target, candidates.costs).with_best_ridge(equal).ridge
        return iac.Selection(equal, np.zeros_like(target.encoded), ridge)


def method_for(preset: str) -> type[Method]:
    return PaperMethod if preset == "paper" else Method

"""The least-squares SVM (kernel ridge regression), with closed-form held-out scores."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.solvers.cholesky import invert_factor
from featcomb_app.learning.targets.target import Target

RIDGE = 0.01
#: A constant added to the kernel, which acts as the bias.
OFFSET = 1.0
#: Added for a drifted copy, which may have lost what its label rests on, and so is fitted more loosely.
COPY_RIDGE = 0.5
#: The ridge of a row that is to be scored, but is to have no say in the fit.
_DEAFENING = 1e5


def joint_groups(groups: NDArray[np.integer]) -> list[Indices]:
    """The members of the groups of several rows: one (groups, size) array for each size."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes > 1])]


class LeastSquares:
    """A fit to one kernel, which it overwrites. Scores are ``kernel rows @ coefficients + bias``.

    Rows outside ``heard`` have no say in the fit, but get held-out scores as the others do.
    """

    def __init__(
        self, kernel: Floats, target: Target, ridge: float = RIDGE, heard: NDArray[np.bool_] | None = None
    ) -> None:
        self._heard = np.ones(len(kernel), bool) if heard is None else heard
        kernel += np.float32(OFFSET)
        slack = np.full(len(kernel), COPY_RIDGE)
        slack[target.originals] = 0
        np.fill_diagonal(kernel, kernel.diagonal() + slack + _DEAFENING * ~self._heard)
        self._root, self._joint = invert_factor(kernel, ridge), joint_groups(target.groups)
        self._diagonal = np.einsum("ij,ij->j", self._root, self._root)
        self._inverse_blocks = [self._inverse_block(members) for members in self._joint]
        ones = np.ones((len(kernel), 1), np.float32)
        own = np.bincount(target.shown, self._heard)[target.shown]
        # The weight that an image's held-out scores would give its own rows, were they any other rows.
        total = 1 - self._divide_by_own_block(self._root.T @ (self._root @ ones))
        self._say = total * (own / np.maximum(self._heard.sum() - own, 1)).astype(np.float32)[:, None]
        self.fit(target.encoded)

    def fit(self, targets: Floats) -> Floats:
        """Returns ``fair_scores``. New targets cost little, as the kernel is already factorised."""
        solved = self._root.T @ (self._root @ targets)
        self._residuals = self._divide_by_own_block(solved)
        self.coefficients = solved * self._heard[:, None]
        self.bias = OFFSET * self.coefficients.sum(axis=0)
        #: Each row's scores under a fit to the rows outside its group.
        self.held_out = targets - self._residuals
        #: Holding an image out leaves its class one short, which on a small set would put mere chance far
        #: below its due. These scores have that mean shortfall added back.
        self.fair_scores = self.held_out + self._say * (targets - targets.mean(axis=0))
        return self.fair_scores

    def kernel_gradient(self, score_gradient: Floats) -> Floats:
        """The derivative of a loss by the kernel's entries, given its derivative by the held-out scores."""
        inverse = self._root.T @ self._root
        pull = self._divide_by_own_block(score_gradient)
        mixed = (pull * self._residuals).sum(axis=1)[:, None] * inverse
        for members in self._joint:
            mixed[members] = pull[members] @ self._residuals[members].swapaxes(1, 2) @ inverse[members]
        return (inverse @ pull) @ self.coefficients.T - inverse @ mixed

    def _inverse_block(self, members: Indices) -> Floats:
        columns = self._root.T[members]
        return np.linalg.inv((columns @ columns.swapaxes(1, 2)).astype(np.float64)).astype(np.float32)

    def _divide_by_own_block(self, values: Floats) -> Floats:
        """Each group's rows, solved against its diagonal block of the inverse kernel."""
        divided = values / self._diagonal[:, None]
        for members, inverse in zip(self._joint, self._inverse_blocks, strict=True):
            divided[members] = inverse @ values[members]
        return divided


def fit_trusted(kernel: Floats, target: Target, ridge: float) -> tuple[Floats, Floats, Floats]:
    """Coefficients, bias and held-out scores, each output fitted only to the labels that it can trust."""
    trusted = target.trusted(lambda encoded: LeastSquares(kernel.copy(), target, ridge).fit(encoded))
    patterns: dict[bytes, list[int]] = {}
    for output, heard in enumerate(trusted.T):
        patterns.setdefault(heard.tobytes(), []).append(output)
    coefficients, held_out = np.empty((2, *trusted.shape), np.float32)
    for outputs in patterns.values():
        fit = LeastSquares(
            kernel.copy() if len(patterns) > 1 else kernel, target, ridge, trusted[:, outputs[0]]
        )
        coefficients[:, outputs], held_out[:, outputs] = (
            fit.coefficients[:, outputs],
            fit.fair_scores[:, outputs],
        )
    return coefficients, OFFSET * coefficients.sum(axis=0), held_out

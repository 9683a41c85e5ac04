"""The least-squares SVM (kernel ridge regression), with closed-form held-out scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.solvers.cholesky import invert_factor
from featcomb_app.learning.targets.target import Refit, Target

RIDGE = 0.01
#: A constant added to the kernel, which acts as the bias.
OFFSET = 1.0
#: Added for an augmented copy, which may have lost what its label rests on, and so is fitted more loosely.
COPY_RIDGE = 0.5
#: So large a ridge takes a row out of the fit, and still gives it a held-out score.
_MASKING_RIDGE = 1e5


class Solution(NamedTuple):
    coefficients: NDArray
    bias: NDArray
    held_out: NDArray
    #: Solves again for other targets, where one factorisation served every output.
    refit: Refit | None = None


def joint_groups(groups: NDArray[np.integer]) -> list[Indices]:
    """The members of the groups of several rows: one (groups, size) array for each size."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes > 1])]


class LeastSquares:
    """A fit to one kernel, which it overwrites. Scores are ``kernel rows @ coefficients + bias``.

    Rows outside ``training_mask`` are not fitted, but get held-out scores as the others do.
    """

    def __init__(
        self,
        kernel: Floats,
        target: Target,
        ridge: float = RIDGE,
        training_mask: NDArray[np.bool_] | None = None,
    ) -> None:
        self._training_mask = np.ones(len(kernel), bool) if training_mask is None else training_mask
        self._prior = np.float32(0) if target.prior is None else target.prior
        kernel += np.float32(OFFSET)
        slack = np.full(len(kernel), COPY_RIDGE)
        slack[target.originals] = 0
        np.fill_diagonal(kernel, kernel.diagonal() + slack + _MASKING_RIDGE * ~self._training_mask)
        self._root, self._joint = invert_factor(kernel, ridge), joint_groups(target.groups)
        self._diagonal = np.einsum("ij,ij->j", self._root, self._root)
        self._inverse_blocks = [self._inverse_block(members) for members in self._joint]
        ones = np.ones((len(kernel), 1), np.float32)
        own = np.bincount(target.image_of, self._training_mask)[target.image_of]
        # The weight that an image's held-out scores would give its own rows, were they any other rows.
        total = 1 - self._divide_by_own_block(self._root.T @ (self._root @ ones))
        self._own_weight = (
            total * (own / np.maximum(self._training_mask.sum() - own, 1)).astype(np.float32)[:, None]
        )
        self.fit(target.encoded)

    def fit(self, targets: Floats) -> Floats:
        """Returns ``debiased_scores``. New targets cost little, as the kernel is already factorised."""
        solved = self._root.T @ (self._root @ (targets - self._prior))
        self._residuals = self._divide_by_own_block(solved)
        self.coefficients = solved * self._training_mask[:, None]
        self.bias = OFFSET * self.coefficients.sum(axis=0)
        #: Each row's scores under a fit to the rows outside its group.
        self.held_out = targets - self._residuals
        #: Holding an image out leaves its class one short, which on a small set would put mere chance far
        #: below its due. These scores have that mean shortfall added back.
        self.debiased_scores = self.held_out + self._own_weight * (targets - targets.mean(axis=0))
        return self.debiased_scores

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


def fit_least_squares(kernel: Floats, target: Target, ridge: float) -> Solution:
    """Each output is fitted only to the rows of its training mask. The kernel may be overwritten."""
    masks = target.training_mask(lambda encoded: LeastSquares(kernel.copy(), target, ridge).fit(encoded))
    outputs_by_mask: dict[bytes, list[int]] = {}
    for output, mask in enumerate(masks.T):
        outputs_by_mask.setdefault(mask.tobytes(), []).append(output)
    has_one_mask = len(outputs_by_mask) == 1
    coefficients, held_out = np.empty((2, *masks.shape), np.float32)
    for outputs in outputs_by_mask.values():
        fit = LeastSquares(kernel if has_one_mask else kernel.copy(), target, ridge, masks[:, outputs[0]])
        coefficients[:, outputs] = fit.coefficients[:, outputs]
        held_out[:, outputs] = fit.debiased_scores[:, outputs]
    bias = OFFSET * coefficients.sum(axis=0)
    return Solution(coefficients, bias, held_out, fit.fit if has_one_mask else None)

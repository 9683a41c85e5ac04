"""The least-squares SVM (kernel ridge regression on the classes), with closed-form held-out scores."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.solvers.cholesky import invert_factor

RIDGE = 0.01
#: A constant added to the kernel, which acts as the bias.
OFFSET = 1.0


def class_targets(labels: NDArray[np.integer], class_count: int) -> Floats:
    """One for an image's class and zero for the others, less their mean."""
    return (labels[:, None] == np.arange(class_count)).astype(np.float32) - np.float32(1 / class_count)


def joint_groups(groups: NDArray[np.integer]) -> list[Indices]:
    """The members of the groups of several images: one (groups, size) array for each size."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes > 1])]


class LeastSquares:
    """A fit to one kernel, which it overwrites. Scores are ``kernel rows @ coefficients + bias``."""

    def __init__(self, kernel: Floats, targets: Floats, joint: list[Indices], ridge: float = RIDGE) -> None:
        kernel += np.float32(OFFSET)
        self._root, self._joint = invert_factor(kernel, ridge), joint
        self._diagonal = np.einsum("ij,ij->j", self._root, self._root)
        ones = np.ones((len(kernel), 1), np.float32)
        # The mean weight that an image's held-out scores give to another image's targets.
        self._say = (1 - self._divide_by_own_block(self._root.T @ (self._root @ ones))) / max(
            len(ones) - 1, 1
        )
        self.fit(targets)

    def fit(self, targets: Floats) -> None:
        """New targets cost little, as the kernel is already factorised."""
        self.coefficients = self._root.T @ (self._root @ targets)
        self.bias = OFFSET * self.coefficients.sum(axis=0)
        self._residuals = self._divide_by_own_block(self.coefficients)
        #: Each image's scores under a fit to the images outside its group.
        self.held_out = targets - self._residuals
        #: Holding an image out leaves its class one short, which on a small set would put mere chance far
        #: below its due. These scores have that mean shortfall added back.
        self.fair_scores = self.held_out + self._say * (targets - targets.mean(axis=0))

    def kernel_gradient(self, score_gradient: Floats) -> Floats:
        """The derivative of a loss by the kernel's entries, given its derivative by the held-out scores."""
        inverse = self._root.T @ self._root
        pull = self._divide_by_own_block(score_gradient)
        mixed = (pull * self._residuals).sum(axis=1)[:, None] * inverse
        for members in self._joint:
            mixed[members] = pull[members] @ self._residuals[members].swapaxes(1, 2) @ inverse[members]
        return (inverse @ pull) @ self.coefficients.T - inverse @ mixed

    def _divide_by_own_block(self, values: Floats) -> Floats:
        """Each group's rows, solved against its diagonal block of the inverse kernel."""
        divided = values / self._diagonal[:, None]
        for members in self._joint:
            columns = self._root.T[members]
            divided[members] = np.linalg.solve(columns @ columns.swapaxes(1, 2), values[members])
        return divided

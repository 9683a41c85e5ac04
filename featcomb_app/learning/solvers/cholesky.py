"""The inverse Cholesky factor, by blocks.

SciPy's LAPACK calls hold the interpreter lock, and NumPy's work in double precision. So LAPACK gets only the
small blocks on the diagonal, and the rest is matrix products, which let other threads run.
"""

import numpy as np
from scipy.linalg import lapack

from extractors.arrays import Floats

_SMALLEST_BLOCK = 64
_MOST_BLOCKS = 16
_STRIP = 192


def invert_factor(matrix: Floats, ridge: float) -> Floats:
    """Overwrite a symmetric matrix with the lower triangular ``R`` whose ``R.T @ R`` inverts it plus a ridge.

    The ridge grows as far as it must: distances that are not Euclidean can give an indefinite kernel.
    """
    if matrix.dtype != np.float32 or matrix.shape != (len(matrix),) * 2:
        raise TypeError("The matrix must be square and of single precision.")
    side = _SMALLEST_BLOCK * (1 + max(len(matrix) - 1, 0) // (_SMALLEST_BLOCK * _MOST_BLOCKS))
    blocks = [slice(start, start + side) for start in range(0, len(matrix), side)]
    while (corners := _factorise(matrix, blocks, ridge)) is None:
        if not 0 < ridge < 1e30:
            raise np.linalg.LinAlgError("The kernel can't be factorised: it is singular or not finite.")
        ridge *= 4
    _invert(matrix, blocks, corners)
    return matrix


def _factorise(matrix: Floats, blocks: list[slice], ridge: float) -> list[Floats] | None:
    """Put the factor below the diagonal blocks, and return the inverses of its own diagonal blocks.

    None means that the matrix is not positive definite. What is read of it is left whole for another try.
    """
    corners = []
    for block in blocks:
        start = block.start
        panel = matrix[block, start:] - matrix[block, :start] @ matrix[start:, :start].T
        side = len(panel)
        panel.flat[:: panel.shape[1] + 1] += ridge
        factor, failed = lapack.spotrf(panel[:, :side], lower=True)
        if failed or not np.isfinite(factor[-1, -1]):
            return None
        corners.append(lapack.strtri(factor, lower=True, overwrite_c=True)[0])
        np.matmul(panel[:, side:].T, corners[-1].T, out=matrix[block.stop :, block])
    return corners


def _invert(matrix: Floats, blocks: list[slice], corners: list[Floats]) -> None:
    """Forward substitution, a row of blocks at a time."""
    for rows, corner in zip(blocks, corners, strict=True):
        done = rows.start
        products = np.empty((len(corner), done), np.float32)
        # In strips, to skip the zeros above the diagonal.
        for start in range(0, done, _STRIP):
            strip = slice(start, min(start + _STRIP, done))
            np.matmul(matrix[rows, start:done], matrix[start:done, strip], out=products[:, strip])
        np.matmul(-corner, products, out=matrix[rows, :done])
        matrix[rows, rows], matrix[rows, rows.stop :] = corner, 0

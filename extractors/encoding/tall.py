"""The product of many descriptors with a small matrix."""

import numpy as np

from extractors.arrays import Floats

#: Below this many multiplications, OpenBLAS works on its operands in place instead of copying them.
_SMALL_PRODUCT = 1_000_000


def tall_product(tall: Floats, small: Floats, out: Floats | None = None) -> Floats:
    """``tall @ small``, in blocks of rows."""
    small = np.ascontiguousarray(small)
    result = np.empty((len(tall), small.shape[1]), np.float32) if out is None else out
    height = max(8, _SMALL_PRODUCT // small.size // 8 * 8)
    even = len(tall) // height * height
    np.matmul(
        tall[:even].reshape(-1, height, tall.shape[1]),
        small,
        out=result[:even].reshape(-1, height, small.shape[1]),
    )
    np.matmul(tall[even:], small, out=result[even:])
    return result

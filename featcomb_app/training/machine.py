"""Making a kernel machine small: linear kernels fold into one row of weights a class."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.packing import signed_bytes
from featcomb_app.features.recipe import Reader
from featcomb_app.learning.blocks import Map, blocks
from featcomb_app.learning.kernels.products import inverse_lengths, squared_lengths
from featcomb_app.model.contents import Machine, Part


def build_machine(
    parts: list[Part], features: Reader, coefficients: NDArray, bias: NDArray, mapper: Map
) -> Machine:
    coefficients = np.ascontiguousarray(coefficients, np.float32)
    linear = [part for part in parts if part.kernel.folds]
    folded = {part.name: _fold(part, features(part.name), coefficients, mapper) for part in linear}
    constant = sum(part.weight - part.cosine_gain for part in linear)
    bias = (bias + constant * coefficients.sum(axis=0, dtype=np.float64)).astype(np.float32)
    stored = {part.name: features(part.name) for part in parts if not part.kernel.folds}
    return Machine(parts, coefficients, bias, stored, folded)


def _fold(part: Part, rows: NDArray, coefficients: Floats, mapper: Map) -> tuple[NDArray[np.int8], Floats]:
    shares = (coefficients * (part.cosine_gain * inverse_lengths(squared_lengths(rows)))[:, None]).T
    packed, steps = np.empty((len(shares), rows.shape[1]), np.int8), np.empty(len(shares), np.float32)

    def columns(classes: slice, run: slice) -> Floats:
        return shares[classes] @ rows[:, run].astype(np.float32)

    for classes in blocks(len(shares), 256):
        weights = np.hstack(list(mapper(partial(columns, classes), blocks(rows.shape[1], 1024))))
        for label, row in enumerate(weights, classes.start):
            packed[label], steps[label] = signed_bytes(row)
    return packed, steps

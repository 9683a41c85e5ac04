"""A kernel model. It stays small, since a linear kernel needs only one row of primal weights an output."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.names import feature
from extractors.packing import signed_bytes
from featcomb_app.features.config import Features, Reader
from featcomb_app.learning.blocks import Map, blocks
from featcomb_app.learning.kernels.kernel import KERNELS, Kernel, LinearKernel
from featcomb_app.learning.kernels.products import inverse_lengths, squared_lengths


@dataclass(frozen=True)
class BaseKernel:
    """A selected feature, with its share of the average and its kernel's d0."""

    name: str
    weight: float
    scale: float

    @property
    def kernel(self) -> Kernel:
        return KERNELS[feature(self.name).metric](self.scale)

    @property
    def cosine_gain(self) -> float:
        """A linear kernel is ``weight - gain + gain * cosine`` once weighted. For others this is 0."""
        kernel = self.kernel
        return self.weight * kernel.gain if isinstance(kernel, LinearKernel) else 0.0

    def weighted_kernel(self, distances: Floats) -> Floats:
        """In place of the distances."""
        values = self.kernel(distances)
        values *= np.float32(self.weight)
        return values


@dataclass(frozen=True)
class KernelModel:
    """Its stored rows are the training images and their augmented copies, or landmarks."""

    base_kernels: list[BaseKernel]
    #: Shapes (stored rows, outputs) and (outputs,).
    coefficients: Floats
    bias: Floats
    #: The packed features of the stored images, for the kernels that are not linear.
    stored: Features
    #: For the linear ones, the primal weights: a row of bytes an output, and the size of each row's step.
    primal: dict[str, tuple[NDArray[np.int8], Floats]]


def build_kernel_model(
    base_kernels: list[BaseKernel], features: Reader, coefficients: NDArray, bias: NDArray, mapper: Map
) -> KernelModel:
    coefficients = np.ascontiguousarray(coefficients, np.float32)
    linear = [base for base in base_kernels if base.kernel.has_primal_weights]
    primal = {base.name: _primal_weights(base, features(base.name), coefficients, mapper) for base in linear}
    constant = sum(base.weight - base.cosine_gain for base in linear)
    bias = (bias + constant * coefficients.sum(axis=0, dtype=np.float64)).astype(np.float32)
    stored = {base.name: features(base.name) for base in base_kernels if not base.kernel.has_primal_weights}
    return KernelModel(base_kernels, coefficients, bias, stored, primal)


def _primal_weights(
    base: BaseKernel, rows: NDArray, coefficients: Floats, mapper: Map
) -> tuple[NDArray[np.int8], Floats]:
    shares = (coefficients * (base.cosine_gain * inverse_lengths(squared_lengths(rows)))[:, None]).T
    packed, steps = np.empty((len(shares), rows.shape[1]), np.int8), np.empty(len(shares), np.float32)

    def columns(classes: slice, run: slice) -> Floats:
        return shares[classes] @ rows[:, run].astype(np.float32)

    for classes in blocks(len(shares), 256):
        weights = np.hstack(list(mapper(partial(columns, classes), blocks(rows.shape[1], 1024))))
        for label, row in enumerate(weights, classes.start):
            packed[label], steps[label] = signed_bytes(row)
    return packed, steps

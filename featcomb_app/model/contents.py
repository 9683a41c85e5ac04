"""What a model holds. ``file`` saves it, and ``predictor`` applies it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.names import feature
from featcomb_app.datasets.examples import Decision
from featcomb_app.features.conditions import Conditions
from featcomb_app.features.recipe import Features, Recipe
from featcomb_app.learning.familiarity import Familiarity
from featcomb_app.learning.kernels.kernel import KERNELS, Kernel, LinearKernel
from featcomb_app.learning.targets.target import Calibration
from featcomb_app.model.summary import TrainingSummary


@dataclass(frozen=True)
class Part:
    """A selected feature, with its share of the average and its kernel's d0."""

    name: str
    weight: float
    scale: float

    @property
    def kernel(self) -> Kernel:
        return KERNELS[feature(self.name).metric](self.scale)

    @property
    def cosine_gain(self) -> float:
        """If the kernel folds, it is ``weight - gain + gain * cosine`` once weighted; if not, this is 0."""
        kernel = self.kernel
        return self.weight * kernel.gain if isinstance(kernel, LinearKernel) else 0.0

    def weighted_kernel(self, distances: Floats) -> Floats:
        """In place of the distances."""
        values = self.kernel(distances)
        values *= np.float32(self.weight)
        return values


@dataclass(frozen=True)
class Machine:
    """A kernel machine over stored rows: the training images and their drifted copies, or landmarks."""

    parts: list[Part]
    #: Shapes (stored rows, outputs) and (outputs,).
    coefficients: Floats
    bias: Floats
    #: The packed features of the stored images, for the parts that do not fold.
    stored: Features
    #: A linear kernel folds into one row of weights an output: bytes, and the size of each row's step.
    folded: dict[str, tuple[NDArray[np.int8], Floats]]

    @classmethod
    def empty(cls) -> "Machine":
        return cls([], np.zeros((0, 0), np.float32), np.zeros(0, np.float32), {}, {})


@dataclass(frozen=True)
class TrainingImages:
    """Every image that the model learned from."""

    #: Paths within the training data, and labels as text.
    names: list[str]
    labels: list[str]
    #: By which their copies and related shots are known again. Format 1 had none, and no conditions.
    fingerprints: NDArray[np.uint8]
    #: Those that are alike as parts under a fixed camera are: only their true copies count as seen.
    crowded: list[int]
    conditions: Conditions | None


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    machine: Machine
    #: For each of the machine's stored rows, the training image that it shows, and its stratum.
    stored_images: list[int]
    stored_strata: list[int]
    #: In place of the features that fold, a short sketch of them, by which similar images are still found.
    sketches: NDArray[np.int8]
    calibration: Calibration
    #: Scores an image for how like a decoy it is.
    novelty_detector: Machine
    familiarity: Familiarity
    training: TrainingImages
    summary: TrainingSummary
    decisions: tuple[Decision, ...] = ()

    @property
    def always_looks(self) -> bool:
        """Whether every image goes through the finder, and so gets its regions."""
        inspector = self.recipe.inspector
        return inspector is not None and inspector.is_always_used(self.summary.selected)

"""What a model holds. ``model_file`` saves it, and ``predictor`` applies it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.names import feature
from featcomb_app.datasets.examples import Decision
from featcomb_app.features.recipe import Features, Recipe
from featcomb_app.learning.familiarity import Familiarity
from featcomb_app.learning.targets.softmax import Calibration
from featcomb_app.model.summary import TrainingSummary


@dataclass(frozen=True)
class Part:
    """A selected feature, with its share of the average and its kernel's d0."""

    name: str
    weight: float
    scale: float

    @property
    def is_linear(self) -> bool:
        return feature(self.name).metric == "linear"


@dataclass(frozen=True)
class Machine:
    """A kernel machine over stored images. The classifier's are all the training images, or landmarks."""

    parts: list[Part]
    #: Shapes (stored images, classes) and (classes,).
    coefficients: Floats
    bias: Floats
    #: The packed features of the stored images, for the parts that are not linear.
    stored: Features
    #: A linear kernel folds into one row of weights a class: bytes, and the size of each row's step.
    folded: dict[str, tuple[NDArray[np.int8], Floats]]


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    machine: Machine
    #: For each stored image, its path within the training data and its class's number.
    stored_names: list[str]
    stored_labels: list[int]
    #: In place of the linear features, a short sketch of them, by which similar images are still found.
    sketches: NDArray[np.int8]
    calibration: Calibration
    #: Scores an image for how like a decoy it is.
    lookout: Machine
    familiarity: Familiarity
    summary: TrainingSummary
    decisions: tuple[Decision, ...] = ()

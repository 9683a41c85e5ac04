"""What a model holds. ``file`` saves it, and ``predictor`` applies it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featcomb_app.datasets.examples import Decision
from featcomb_app.features.conditions import Conditions
from featcomb_app.features.config import FeatureConfig
from featcomb_app.inspection.localiser import Localiser
from featcomb_app.learning.decision import DecisionRule
from featcomb_app.model.heads import AnomalyHead, KernelHead
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.tasks.registry import TASKS
from featcomb_app.tasks.task import Task


@dataclass(frozen=True)
class TrainingImages:
    """Every image that the model learned from."""

    #: Paths within the training data, and labels as text.
    names: list[str]
    labels: list[str]
    #: By which their copies and near-duplicates are recognised. Format 1 had none, and no conditions.
    fingerprints: NDArray[np.uint8]
    #: Rows that are alike only as parts under a fixed camera are. Only their exact copies count as seen.
    fixed_camera: list[int]
    conditions: Conditions | None


@dataclass(frozen=True)
class Model:
    config: FeatureConfig
    localiser: Localiser | None
    head: KernelHead | AnomalyHead
    rule: DecisionRule
    training: TrainingImages
    summary: TrainingSummary
    decisions: tuple[Decision, ...] = ()

    @property
    def task(self) -> Task:
        return TASKS[self.summary.task]

    @property
    def always_localises(self) -> bool:
        """Whether every image goes through the localiser, and so gets its regions."""
        return self.localiser is not None and self.localiser.is_always_used(self.summary.selected)

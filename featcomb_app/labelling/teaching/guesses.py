"""What is thought of each image of a folder at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.datasets.examples import Label, Tags
from featcomb_app.learning.targets.tags import TagCalibration
from featcomb_app.learning.targets.target import Answer, Calibration
from featcomb_app.model.prediction import Prediction
from featcomb_app.model.predictor import Predictor
from featcomb_app.presets import Task
from featcomb_app.training.targets import tag_marks

#: Held-out scores of hard images understate how sure the rest are. This power makes up for it.
SHARPENING = 1.15


@dataclass(frozen=True)
class Guesses:
    """A row an image. That of a labelled image is what the other labels say of it."""

    task: Task
    names: list[str]
    calibration: Calibration
    #: The probability of each name; for a number, the value and its interval.
    calibrated: NDArray
    #: Whether the image has a guess yet.
    exists: NDArray[np.bool_]
    unfamiliar: NDArray[np.bool_]

    def answer(self, row: int) -> Answer | None:
        return self.calibration.answer(self.calibrated[row], self.names, 3) if self.exists[row] else None

    @cached_property
    def members(self) -> NDArray[np.bool_]:
        """Which names each image is given."""
        if isinstance(self.calibration, TagCalibration):
            return (self.calibrated >= self.calibration.thresholds) & self.exists[:, None]
        return (self.calibrated.argmax(axis=1)[:, None] == np.arange(len(self.names))) & self.exists[:, None]

    @cached_property
    def doubt(self) -> Floats:
        """The chance that the guess is wrong; for a number, its interval's width as a share of the widest."""
        values = self.calibrated
        if self.task == "number":
            widths = values[:, 2] - values[:, 1]
            return (widths / (widths[self.exists].max() or 1)).astype(np.float32)
        if self.task == "tags":
            return 1 - np.where(self.members, values, 1 - values).prod(axis=1).astype(np.float32)
        sharpened = values**SHARPENING
        return 1 - (sharpened.max(axis=1) / np.maximum(sharpened.sum(axis=1), 1e-9)).astype(np.float32)

    def against(self, labels: Mapping[int, Label]) -> tuple[NDArray[np.bool_], NDArray]:
        """For each label, whether the guess agrees, and how likely the other labels make it."""
        rows = np.array(list(labels), np.intp)
        values = self.calibrated[rows]
        if self.task == "number":
            misses = np.abs(np.array(list(labels.values())) - values[:, 0])
            reaches = misses / np.maximum((values[:, 2] - values[:, 1]) / 2, 1e-300)
            return reaches <= 1, 0.3 ** np.minimum(reaches, 30)
        tagged = [one if isinstance(one, Tags) else Tags(frozenset([str(one)])) for one in labels.values()]
        marks = tag_marks(tagged, self.names) == 1
        agrees = (marks == self.members[rows]).all(axis=1)
        if self.task == "tags":
            return agrees, np.where(marks, values, 1 - values).min(axis=1)
        return agrees, (marks * values).sum(axis=1)

    @classmethod
    def awaited_from(cls, predictor: Predictor, task: Task, count: int) -> Self:
        calibrated, none = np.zeros((count, len(predictor.classes) or 3)), np.zeros(count, bool)
        return cls(task, predictor.classes, predictor.model.calibration, calibrated, none, none)

    def with_predictions(self, rows: Indices, predictions: Sequence[Prediction]) -> Self:
        exists, unfamiliar = self.exists.copy(), self.unfamiliar.copy()
        for row, one in zip(rows, predictions, strict=True):
            if one.status != "error":  # Earlier guesses don't read this row, so the array is shared.
                chances = [one.top.get(name, 0) for name in self.names]
                self.calibrated[row] = chances if self.names else np.array([one.value, one.low, one.high])
                exists[row], unfamiliar[row] = True, one.status == "unfamiliar"
        return replace(self, exists=exists, unfamiliar=unfamiliar)

    def renamed(self, renamed: Mapping[str, str]) -> Self:
        """Names that become one have their probabilities added."""
        later = [renamed.get(name, name) for name in self.names]
        if later == self.names:
            return self
        names, calibration = list(dict.fromkeys(later)), self.calibration
        if isinstance(calibration, TagCalibration):
            calibration = TagCalibration(
                [], [], [calibration.thresholds[later.index(name)] for name in names]
            )
        merged = (self.calibrated @ (np.array(later)[:, None] == np.array(names))).clip(0, 1 - 1e-6)
        return replace(self, names=names, calibration=calibration, calibrated=merged)

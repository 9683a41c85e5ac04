"""What is thought of each image of a folder at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.learning.targets.target import Answer, Calibration, LabelIssue
from featcomb_app.model.predictor import Predictor
from featcomb_app.tasks.labels import Label, names_in
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.task import Task


@dataclass(frozen=True)
class Guesses:
    """A row an image. That of a labelled image is out of fold: what the labels of other groups say of it."""

    names: list[str]
    calibration: Calibration
    #: The probability of each name; for a number, the value and its interval.
    calibrated: NDArray
    #: Whether the image has a guess yet.
    exists: NDArray[np.bool_]
    unfamiliar: NDArray[np.bool_]
    label_issues: Sequence[LabelIssue] = ()
    #: The labelled groups, as a share of the labelled images.
    groups_per_label: float = 1.0
    #: The share of those groups whose label no other has. By Good and Turing, so many images have a new one.
    unseen_share: float = 0.0

    def answer(self, row: int) -> Answer | None:
        return self.calibration.answer(self.calibrated[row], self.names, 3) if self.exists[row] else None

    @cached_property
    def assigned(self) -> NDArray[np.bool_]:
        """Which names each image is given."""
        return self.calibration.assigned(self.calibrated) & self.exists[:, None]

    @cached_property
    def uncertainty(self) -> Floats:
        """The chance that the guess is wrong; for a number, its interval's width as a share of the widest."""
        values = np.zeros(len(self.exists), np.float32)
        values[self.exists] = self.calibration.uncertainty(self.calibrated[self.exists])
        return values

    def agrees(self, row: int, label: Label) -> bool:
        return {self.names[at] for at in np.flatnonzero(self.assigned[row])} == set(names_in(label))

    @classmethod
    def awaited_from(cls, predictor: Predictor, count: int) -> Self:
        calibrated, none = np.zeros((count, len(predictor.classes) or 3)), np.zeros(count, bool)
        return cls(predictor.classes, predictor.model.head.calibration, calibrated, none, none)

    def with_predictions(self, rows: Indices, predictions: Sequence[Prediction], task: Task) -> Self:
        exists, unfamiliar = self.exists.copy(), self.unfamiliar.copy()
        for row, one in zip(rows, predictions, strict=True):
            if one.status != "error":  # Earlier guesses don't read this row, so the array is shared.
                self.calibrated[row] = task.outputs(one, self.names)
                exists[row], unfamiliar[row] = True, one.status == "unfamiliar"
        return replace(self, exists=exists, unfamiliar=unfamiliar)

    def renamed(self, renamed: Mapping[str, str]) -> Self:
        """Names that become one have their probabilities added."""
        later = [renamed.get(name, name) for name in self.names]
        if later == self.names:
            return self
        names = list(dict.fromkeys(later))
        calibration = self.calibration.for_outputs([later.index(name) for name in names])
        merged = (self.calibrated @ (np.array(later)[:, None] == np.array(names))).clip(0, 1 - 1e-6)
        return replace(self, names=names, calibration=calibration, calibrated=merged)

    def for_names(self, names: list[str]) -> NDArray:
        """``calibrated`` with a column for each of more names. That of a new one is NaN."""
        if not names:
            return self.calibrated
        widened = np.full((len(self.calibrated), len(names)), np.nan)
        widened[:, [names.index(name) for name in self.names]] = self.calibrated
        return widened

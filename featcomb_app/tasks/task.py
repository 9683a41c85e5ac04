"""What every task provides. The defaults suit one name an image."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.learning.targets.target import Answer, Calibration, Target
from featcomb_app.presets import TaskName
from featcomb_app.tasks.evaluations import Evaluation, Mistake
from featcomb_app.tasks.labels import Label, label_text
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.text import counted, listed

#: A cell's text, and the place to name if it is wrong.
Cell = tuple[str, str]


@dataclass(frozen=True)
class HeldOut:
    """The training images that could be held out, as ``rows`` of the target, with the model's answers."""

    target: Target
    names: list[str]
    calibration: Calibration
    rows: Indices
    outputs: NDArray
    #: The column of ``outputs`` that the decision rule chose.
    decided: Indices
    is_familiar: NDArray[np.bool_]


@dataclass(frozen=True)
class Tested:
    """New images, with their true labels and the model's answers."""

    names: list[str]
    calibration: Calibration
    labels: list[Label]
    predictions: list[Prediction]

    def mistakes(self, is_wrong: NDArray) -> list[Mistake]:
        """The most confident first."""
        found = [
            Mistake(one.path, label_text(label), str(one.label), one.confidence or 0.0)
            for label, one, wrong in zip(self.labels, self.predictions, is_wrong, strict=True)
            if wrong
        ]
        return sorted(found, key=lambda one: -one.confidence)


class Task(ABC):
    name: ClassVar[TaskName]
    #: What an image is given, in the singular and the plural, and the names of its accuracy and its loss.
    nouns: ClassVar[tuple[str, str]]
    metric: ClassVar[str]
    loss: ClassVar[str] = "log loss"
    calibration_type: ClassVar[type[Calibration]]
    #: Whether labels are names, and whether an image has any number of them, so that a blank is a label too.
    has_names: ClassVar[bool] = True
    is_multilabel: ClassVar[bool] = False
    #: The characters that stand between the names in a cell.
    separators: ClassVar[str] = ""
    #: Whether a kernel model is fitted to the labels. If not, the images need none, and get this one.
    is_supervised: ClassVar[bool] = True
    default_label: ClassVar[str] = ""
    #: Headers that mark a list's labels, ahead of the usual ones; and the columns that a label file gains.
    headers: ClassVar[tuple[str, ...]] = ()
    columns: ClassVar[tuple[str, ...]] = ()
    #: Sets of features that join the preset's.
    extra_features: ClassVar[tuple[str, ...]] = ()

    @property
    def has_classes(self) -> bool:
        return self.has_names and not self.is_multilabel

    @property
    def is_classifier(self) -> bool:
        return self.has_classes and self.is_supervised

    @property
    def labelled_as(self) -> "Task":
        """The task whose labels a person gives, in a page."""
        return self

    def is_blank(self, cell: str) -> bool:
        return not cell.strip()

    def could_be_label(self, cell: str) -> bool:
        return True

    @abstractmethod
    def parse(self, cells: Sequence[Cell], known: Collection[str] = (), delimiter: str = ",") -> list[Label]:
        """The labels of a column. ``known`` names and the list's ``delimiter`` settle what is ambiguous."""

    def split(self, text: str) -> list[str]:
        """The parts of a label, as ``label_text`` joined them."""
        return [text]

    @abstractmethod
    def make_target(
        self, labels: Sequence[Label], groups: Indices, known: Sequence[str] = (), where: str = ""
    ) -> tuple[Target, list[str]]:
        """The target, and the names of its outputs. ``where`` says in an error which images were meant."""

    @abstractmethod
    def estimate(self, held_out: HeldOut) -> dict[str, Any]:
        """The task's own fields of the training summary."""

    @abstractmethod
    def evaluate(self, tested: Tested, **common: Any) -> Evaluation: ...

    @abstractmethod
    def describe(self, prediction: Prediction) -> str:
        """The answer, as ``classify`` prints it."""

    def outputs(self, prediction: Prediction, names: Sequence[str]) -> list[Any]:
        """The calibrated scores that a prediction was made from."""
        return [prediction.top.get(name, 0.0) for name in names]

    def choices(self, answer: Answer | Prediction) -> list[tuple[str, float | None]]:
        """The labels that a page offers under an image, with their probabilities."""
        return list({label_text(answer.label): answer.confidence, **answer.top}.items())[:3]

    def card(self, answer: Answer | Prediction) -> dict[str, Any]:
        """What cards.js shows of an answer."""
        note = "" if answer.low is None else f"Probably {answer.low:g} to {answer.high:g}."
        present = "|".join(sorted(self.split(label_text(answer.label))))
        return {"present": present, "choices": self.choices(answer), "note": note}

    def extent(self, images: int, names: Sequence[str]) -> str:
        """The size of a training set, as a sentence."""
        if not (self.has_names and self.is_supervised):
            return f"{counted(images, 'image')}."
        joint = "in" if self.has_classes else "with"
        return f"{counted(images, 'image')} {joint} {counted(len(names), *self.nouns)}."

    def unmeasured(self, names: list[str]) -> str:
        which = f"a {self.nouns[0]} with only one image, or one group"
        return f"Accuracy can't be estimated for {which}: {listed(names, 10)}."

"""A number: regression, with a 90% interval."""

from collections.abc import Collection, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.errors import FeatcombError
from featcomb_app.learning.targets.metrics import NumberFigures, number_figures
from featcomb_app.learning.targets.number import NumberCalibration, NumberTarget
from featcomb_app.learning.targets.target import Calibration
from featcomb_app.tasks.evaluations import NumberAnswer, NumberEvaluation
from featcomb_app.tasks.labels import Label
from featcomb_app.tasks.numerals import is_missing, is_number, read_numbers
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.task import Cell, HeldOut, Task, Tested

LARGEST_NUMBER = 1e30


class Regression(Task):
    name = "number"
    nouns = "number", "numbers"
    metric = "R²"
    loss = "error"
    calibration_type = NumberCalibration
    has_names = False
    columns = "low", "high"
    extra_features = ("spots",)

    def is_blank(self, cell: str) -> bool:
        return is_missing(cell)

    def could_be_label(self, cell: str) -> bool:
        return is_number(cell)

    def parse(self, cells: Sequence[Cell], known: Collection[str] = (), delimiter: str = ",") -> list[Label]:
        return [*read_numbers(cells, commas_are_decimal=delimiter == ";")]

    def make_target(
        self, labels: Sequence[Label], groups: Indices, known: Sequence[str] = (), where: str = ""
    ) -> tuple[NumberTarget, list[str]]:
        values = np.array(labels, np.float64)
        if len(np.unique(values)) < 2:
            raise FeatcombError(f"There is only one value{where}. Learning a number needs at least two.")
        if not (np.abs(values) <= LARGEST_NUMBER).all():
            raise FeatcombError(f"Every number must be finite, and at most {LARGEST_NUMBER:g} in size.")
        return NumberTarget.of(values, groups), []

    def estimate(self, held_out: HeldOut) -> dict[str, Any]:
        labels = held_out.target.labels[held_out.rows]
        return {"number": _figures(labels, held_out.outputs, held_out.calibration)} if len(labels) else {}

    def evaluate(self, tested: Tested, **common: Any) -> NumberEvaluation:
        labels = np.array(tested.labels, float)
        values = np.array([self.outputs(one, []) for one in tested.predictions], float)
        worst_first = [
            NumberAnswer(tested.predictions[at].path, float(labels[at]), *values[at].tolist())
            for at in np.argsort(-np.abs(values[:, 0] - labels), kind="stable")
        ]
        figures = _figures(labels, values, tested.calibration)
        return NumberEvaluation(**common, **vars(figures), answers=worst_first)

    def describe(self, prediction: Prediction) -> str:
        return f"{prediction.label} (90% interval {prediction.low} to {prediction.high})"

    def outputs(self, prediction: Prediction, names: Sequence[str]) -> list[Any]:
        return [prediction.value, prediction.low, prediction.high]


def _figures(labels: NDArray, outputs: NDArray, calibration: Calibration) -> NumberFigures:
    return number_figures(labels, outputs, are_grades=cast(NumberCalibration, calibration).most is not None)

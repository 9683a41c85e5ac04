"""Whether a model from a file hangs together. Nothing in it is used until this has passed."""

import math
from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray

from extractors import vocabularies
from extractors.names import NETWORK_PREFIX, feature
from featcomb_app.learning.kernels.sketch import SKETCH_LENGTH
from featcomb_app.model.contents import Machine, Model
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.presets import PRESETS

#: No trained value comes near these, and within them no sum or product overflows.
_LARGEST = 1e9
_LARGEST_IN_VOCABULARY = 1e3
_LARGEST_LOGARITHM = 30
_ROUNDING = 1e-6


def check_model(model: Model) -> None:
    """Raises ``ValueError``, naming what is wrong."""
    for holds, subject in _conditions(model):
        if not holds:
            raise ValueError(f"there is a fault in its {subject}")


def _conditions(model: Model) -> Iterator[tuple[bool, str]]:
    summary, machine, recipe = model.summary, model.machine, model.recipe
    classes, stored = len(summary.classes), len(model.stored_names)
    candidates = [score.name for score in summary.features]
    yield classes >= 2 and len(set(summary.classes)) == classes, "classes"
    yield (
        summary.preset in PRESETS and 1 <= summary.peak <= len(summary.curves.get(summary.order, [])),
        "summary",
    )
    yield (
        all(summary.curves.values())
        and (summary.estimated_accuracy is None) == (summary.accuracy_interval is None),
        "summary",
    )
    yield all(point.feature in candidates for curve in summary.curves.values() for point in curve), "curves"
    yield all(share is None or 0 <= share <= 1 + _ROUNDING for share in _shares(summary)), "accuracies"
    yield stored > 0 and len(model.stored_labels) == stored, "stored images"
    yield all(0 <= label < classes for label in model.stored_labels), "stored labels"
    yield len(model.familiarity.cohesion) == classes, "measure of familiarity"
    settings = [summary, machine.parts, model.lookout.parts, model.familiarity, model.calibration.sharpness]
    yield _all_modest(msgspec.to_builtins(settings)) and model.calibration.sharpness > 0, "numbers"
    yield [part.name for part in machine.parts] == summary.selected and bool(summary.selected), "features"
    yield (
        len(set(summary.selected)) == len(summary.selected) and set(summary.selected) <= set(candidates),
        "features",
    )
    yield all(name in recipe.networks for name in candidates if name.startswith(NETWORK_PREFIX)), "networks"
    yield all(name.startswith(NETWORK_PREFIX) for name in recipe.networks), "networks"

    yield from _machine_conditions(machine, stored, classes)
    watched = [part.name for part in model.lookout.parts]
    yield 0 < len(watched) == len(set(watched) & set(summary.selected)), "lookout"
    yield from _machine_conditions(model.lookout, model.lookout.coefficients.size, 1)
    yield _is(model.calibration.offsets, (classes,)), "biases"
    sketch_length = SKETCH_LENGTH if any(part.is_linear for part in machine.parts) else 0
    yield model.sketches.dtype == np.int8 and model.sketches.shape == (stored, sketch_length), "sketches"
    for name, shapes in vocabularies.shapes(map(feature, candidates), recipe.view.size).items():
        for key, shape in shapes.items():
            largest = _LARGEST_LOGARITHM if key.startswith("log_") else _LARGEST_IN_VOCABULARY
            yield _is(recipe.vocabularies[name][key], shape, largest), f"vocabulary {name}"


def _machine_conditions(machine: Machine, stored: int, classes: int) -> Iterator[tuple[bool, str]]:
    yield _is(machine.coefficients, (stored, classes)), "coefficients"
    yield _is(machine.bias, (classes,)), "biases"
    for part in machine.parts:
        yield part.weight > 0 and part.scale > 1 / _LARGEST, f"kernel for {part.name}"
        if part.is_linear:
            weights, steps = machine.folded[part.name]
            yield _is_rows_of_bytes(weights, classes) and _is(steps, (classes,)), f"weights for {part.name}"
        elif feature(part.name).metric == "chi2":
            yield _is_histograms(machine.stored[part.name], stored), f"stored {part.name}"
        else:
            yield _is_rows_of_bytes(machine.stored[part.name], stored), f"stored {part.name}"


def _shares(summary: TrainingSummary) -> Iterator[float | None]:
    yield from (summary.estimated_accuracy, *(summary.accuracy_interval or ()))
    yield from (point.accuracy for curve in summary.curves.values() for point in curve)
    yield from (row.recall for row in summary.per_class)
    for score in summary.features:
        yield from (score.dominant_set_score, score.accuracy, score.weight)
    for row in summary.thresholds:
        yield from (row.confidence, row.kept, row.accuracy)


def _is(array: NDArray, shape: tuple[int, ...], largest: float = _LARGEST) -> bool:
    return array.dtype == np.float32 and array.shape == shape and bool((np.abs(array) <= largest).all())


def _is_rows_of_bytes(array: NDArray, count: int) -> bool:
    return array.dtype == np.int8 and array.ndim == 2 and len(array) == count and array.size > 0


def _is_histograms(array: NDArray, count: int) -> bool:
    shapes = [(count, side, side) for side in (1, 2, 4, 8)]
    return array.dtype == np.uint8 and array.shape[:-1] in shapes and array.size > 0


def _all_modest(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_all_modest, value.values()))
    if isinstance(value, list | tuple):
        return all(map(_all_modest, value))
    if isinstance(value, int):
        return 0 <= value < 2**64
    return not isinstance(value, float) or (math.isfinite(value) and abs(value) <= _LARGEST)

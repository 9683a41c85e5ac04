"""Whether a model from a file hangs together. Nothing in it is used until this has passed."""

from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray

from extractors import vocabularies
from extractors.close_look import needs_finder
from extractors.names import NETWORK_PREFIX, feature
from featcomb_app.learning.kernels.sketch import SKETCH_LENGTH
from featcomb_app.learning.related.fingerprints import FINGERPRINT_LENGTH
from featcomb_app.model.contents import Machine, Model
from featcomb_app.model.peak_scores import ANOMALY_CLASSES
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.presets import PRESETS

#: No trained value comes near these, and within them no sum or product overflows.
_LARGEST = 1e9
_LARGEST_IN_VOCABULARY = 1e3
_LARGEST_LOGARITHM = 30
_LARGEST_LABEL = 1e100
_ROUNDING = 1e-6


def check_model(model: Model) -> None:
    """Raises ``ValueError``, naming what is wrong."""
    for holds, subject in _conditions(model):
        if not holds:
            raise ValueError(f"there is a fault in its {subject}")


def _conditions(model: Model) -> Iterator[tuple[bool, str]]:
    summary, recipe, training = model.summary, model.recipe, model.training
    outputs, kind = max(len(summary.classes), 1), "classes" if summary.task == "anomaly" else summary.task
    yield len(set(summary.classes)) == len(summary.classes), "classes"
    yield bool(summary.classes) == (summary.task != "number"), "classes"
    yield (
        model.calibration.fits(outputs) and msgspec.to_builtins(model.calibration)["kind"] == kind,
        "calibration",
    )
    yield kind != "classes" or len(model.familiarity.cohesion) == outputs, "measure of familiarity"
    yield summary.preset in PRESETS and all(summary.curves.values()), "summary"
    yield (summary.estimated_accuracy is None) == (summary.accuracy_interval is None), "summary"
    yield (
        summary.inspection is None or (kind == "classes" and summary.good_label in summary.classes),
        "good class",
    )
    yield all(share is None or 0 <= share <= 1 + _ROUNDING for share in _shares(summary)), "accuracies"
    yield len(training.labels) == len(training.names), "training images"
    shapes = [(0, 0), (len(training.names), FINGERPRINT_LENGTH)]
    yield training.fingerprints.dtype == np.uint8 and training.fingerprints.shape in shapes, "fingerprints"
    scale = recipe.inspector and recipe.inspector.scale
    settings = [
        model.machine.parts,
        model.novelty_detector.parts,
        model.familiarity,
        training.conditions,
        scale,
    ]
    yield _all_modest(msgspec.to_builtins([*settings, training.crowded]), _LARGEST), "numbers"
    largest = _LARGEST_LABEL if summary.task == "number" else _LARGEST
    yield _all_modest(msgspec.to_builtins([summary, model.calibration]), largest), "numbers"
    yield all(name.startswith(NETWORK_PREFIX) for name in recipe.networks), "networks"
    yield model.always_looks or not (summary.inspection and summary.inspection.joining), "finder"
    if inspector := recipe.inspector:
        inspector.finder.check()
        yield (
            inspector.scale.spread > 1 / _LARGEST
            and bool(recipe.networks or not inspector.finder.needs_network),
            "finder",
        )
    if summary.task == "anomaly":
        yield (
            model.always_looks and summary.inspection is not None and summary.classes == ANOMALY_CLASSES,
            "finder",
        )
        yield not (model.machine.parts or summary.selected or summary.features or summary.curves), "features"
    else:
        yield from _kernel_conditions(model, outputs)


def _kernel_conditions(model: Model, outputs: int) -> Iterator[tuple[bool, str]]:
    summary, machine, recipe, stored = model.summary, model.machine, model.recipe, len(model.stored_images)
    candidates = [score.name for score in summary.features]
    yield 1 <= summary.peak <= len(summary.curves.get(summary.order, [])), "summary"
    yield all(point.feature in candidates for curve in summary.curves.values() for point in curve), "curves"
    yield stored > 0 and len(model.stored_strata) == stored, "stored images"
    yield all(0 <= image < len(model.training.names) for image in model.stored_images), "stored images"
    yield (
        all(0 <= stratum < len(model.familiarity.cohesion) for stratum in model.stored_strata),
        "stored labels",
    )
    yield recipe.inspector is not None or not any(map(needs_finder, candidates)), "finder"
    yield [part.name for part in machine.parts] == summary.selected and bool(summary.selected), "features"
    yield (
        len(set(summary.selected)) == len(summary.selected) and set(summary.selected) <= set(candidates),
        "features",
    )
    yield all(name in recipe.networks for name in candidates if name.startswith(NETWORK_PREFIX)), "networks"

    yield from _machine_conditions(machine, stored, outputs)
    watched = [part.name for part in model.novelty_detector.parts]
    yield 0 < len(watched) == len(set(watched) & set(summary.selected)), "novelty detector"
    yield from _machine_conditions(model.novelty_detector, model.novelty_detector.coefficients.size, 1)
    sketch_length = SKETCH_LENGTH if any(part.kernel.folds for part in machine.parts) else 0
    yield model.sketches.dtype == np.int8 and model.sketches.shape == (stored, sketch_length), "sketches"
    for name, parts in vocabularies.shapes(map(feature, candidates), recipe.view.size).items():
        for key, shape in parts.items():
            largest = _LARGEST_LOGARITHM if key.startswith("log_") else _LARGEST_IN_VOCABULARY
            yield _is(recipe.vocabularies[name][key], shape, largest), f"vocabulary {name}"


def _machine_conditions(machine: Machine, stored: int, outputs: int) -> Iterator[tuple[bool, str]]:
    yield _is(machine.coefficients, (stored, outputs)), "coefficients"
    yield _is(machine.bias, (outputs,)), "biases"
    for part in machine.parts:
        yield part.weight > 0 and part.scale > 1 / _LARGEST, f"kernel for {part.name}"
        if part.kernel.folds:
            weights, steps = machine.folded[part.name]
            yield (
                feature(part.name).packing.holds(weights, outputs) and _is(steps, (outputs,)),
                f"weights for {part.name}",
            )
        else:
            yield feature(part.name).packing.holds(machine.stored[part.name], stored), f"stored {part.name}"


def _shares(summary: TrainingSummary) -> Iterator[float | None]:
    yield from (summary.estimated_accuracy, *(summary.accuracy_interval or ()))
    yield from (point.accuracy for curve in summary.curves.values() for point in curve)
    yield from (summary.image_accuracy, summary.unfamiliar_share)
    yield from (result.accuracy for result in summary.drift)
    yield from (point.accuracy for point in summary.learning_curve)
    yield from (row.recall for row in summary.per_class)
    for score in summary.features:
        yield from (score.dominant_set_score, score.accuracy, score.weight)
    for row in summary.thresholds:
        yield from (row.confidence, row.kept, row.accuracy)


def _is(array: NDArray, shape: tuple[int, ...], largest: float = _LARGEST) -> bool:
    return array.dtype == np.float32 and array.shape == shape and bool((np.abs(array) <= largest).all())


def _all_modest(value: object, largest: float) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(
            _all_modest(one, largest) for one in (value.values() if isinstance(value, dict) else value)
        )
    if isinstance(value, int):
        return 0 <= value < 2**64
    return not isinstance(value, float) or abs(value) <= largest

"""Whether a model from a file hangs together. Nothing in it is used until this has passed."""

from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray

from extractors import vocabularies
from extractors.crop_features import needs_localiser
from extractors.names import NETWORK_PREFIX, feature
from featcomb_app.duplicates.fingerprints import FINGERPRINT_LENGTH
from featcomb_app.learning.kernels.sketch import SKETCH_LENGTH
from featcomb_app.model.contents import Model
from featcomb_app.model.heads import AnomalyHead, KernelHead
from featcomb_app.model.kernel_model import KernelModel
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
    summary, training, task, localiser = model.summary, model.training, model.task, model.localiser
    classes, calibration = summary.classes, model.head.calibration
    yield len(set(classes)) == len(classes) and bool(classes) == task.has_names, "classes"
    yield type(calibration) is task.calibration_type and calibration.fits(len(classes) or 1), "calibration"
    yield summary.preset in PRESETS and all(summary.curves.values()), "summary"
    yield (summary.estimated_accuracy is None) == (summary.accuracy_interval is None), "summary"
    yield summary.inspection is None or (task.has_classes and summary.good_label in classes), "good class"
    yield bool(model.rule.columns) == bool(summary.inspection), "decision rule"
    yield model.rule.fits(len(classes), model.always_localises), "decision rule"
    yield all(share is None or 0 <= share <= 1 + _ROUNDING for share in _shares(summary)), "accuracies"
    yield len(training.labels) == len(training.names), "training images"
    shapes = [(0, 0), (len(training.names), FINGERPRINT_LENGTH)]
    yield training.fingerprints.dtype == np.uint8 and training.fingerprints.shape in shapes, "fingerprints"
    yield (
        _are_modest([model.rule, training.conditions, training.fixed_camera, localiser and localiser.scale]),
        "numbers",
    )
    yield _are_modest([summary, calibration], _LARGEST if task.has_names else _LARGEST_LABEL), "numbers"
    yield all(name.startswith(NETWORK_PREFIX) for name in model.config.networks), "networks"
    if localiser:
        localiser.ensemble.check()
        yield localiser.scale.spread > 1 / _LARGEST, "localiser"
        yield bool(model.config.networks) or not localiser.ensemble.needs_network, "localiser"
    yield isinstance(model.head, KernelHead) == task.is_supervised, "head"
    if isinstance(model.head, KernelHead):
        yield from _head_conditions(model, model.head)
    else:
        is_whole = model.always_localises and bool(summary.inspection) and classes == AnomalyHead.classes
        yield is_whole, "localiser"
        yield not (summary.selected or summary.features or summary.curves), "features"


def _head_conditions(model: Model, head: KernelHead) -> Iterator[tuple[bool, str]]:
    summary, config, selected = model.summary, model.config, model.summary.selected
    stored = len(head.stored_images)
    outputs = len(summary.classes) or 1
    strata = len(head.familiarity.cohesion)
    candidates, detector = [score.name for score in summary.features], head.novelty_detector
    yield strata == outputs or not model.task.has_classes, "measure of familiarity"
    yield _are_modest([head.base_kernels, detector.base_kernels, head.familiarity]), "numbers"
    yield 1 <= summary.peak <= len(summary.curves.get(summary.order, [])), "summary"
    yield all(point.feature in candidates for curve in summary.curves.values() for point in curve), "curves"
    yield stored > 0 and len(head.stored_strata) == stored, "stored images"
    yield all(0 <= image < len(model.training.names) for image in head.stored_images), "stored images"
    yield all(0 <= stratum < strata for stratum in head.stored_strata), "stored labels"
    yield model.localiser is not None or not any(map(needs_localiser, candidates)), "localiser"
    yield [base.name for base in head.base_kernels] == selected and bool(selected), "features"
    yield len(set(selected)) == len(selected) and set(selected) <= set(candidates), "features"
    yield all(name in config.networks for name in candidates if name.startswith(NETWORK_PREFIX)), "networks"
    yield from _kernel_model_conditions(head.classifier, stored, outputs)
    watched = [base.name for base in detector.base_kernels]
    yield 0 < len(watched) == len(set(watched) & set(selected)), "novelty detector"
    yield from _kernel_model_conditions(detector, detector.coefficients.size, 1)
    sketch_length = SKETCH_LENGTH if any(base.kernel.has_primal_weights for base in head.base_kernels) else 0
    yield head.sketches.dtype == np.int8 and head.sketches.shape == (stored, sketch_length), "sketches"
    for name, parts in vocabularies.shapes(map(feature, candidates), config.view.size).items():
        for key, shape in parts.items():
            largest = _LARGEST_LOGARITHM if key.startswith("log_") else _LARGEST_IN_VOCABULARY
            yield _is(config.vocabularies[name][key], shape, largest), f"vocabulary {name}"


def _kernel_model_conditions(model: KernelModel, stored: int, outputs: int) -> Iterator[tuple[bool, str]]:
    yield _is(model.coefficients, (stored, outputs)), "coefficients"
    yield _is(model.bias, (outputs,)), "biases"
    for base in model.base_kernels:
        packing = feature(base.name).packing
        yield base.weight > 0 and base.scale > 1 / _LARGEST, f"kernel for {base.name}"
        if base.kernel.has_primal_weights:
            weights, steps = model.primal[base.name]
            yield packing.holds(weights, outputs) and _is(steps, (outputs,)), f"weights for {base.name}"
        else:
            yield packing.holds(model.stored[base.name], stored), f"stored {base.name}"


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


def _are_modest(settings: list, largest: float = _LARGEST) -> bool:
    return _is_modest(msgspec.to_builtins(settings), largest)


def _is_modest(value: object, largest: float) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return all(_is_modest(one, largest) for one in value)
    if isinstance(value, int):
        return 0 <= value < 2**64
    return not isinstance(value, float) or abs(value) <= largest

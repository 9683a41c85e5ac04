"""A model as the settings and the named arrays that its file holds, and back."""

from dataclasses import dataclass
from typing import Any, cast

import msgspec
from numpy.typing import NDArray

from featcomb_app.datasets.examples import Decision
from featcomb_app.features.conditions import Conditions
from featcomb_app.features.config import FeatureConfig
from featcomb_app.features.networks import Weights
from featcomb_app.images.view import View
from featcomb_app.inspection.decision import InspectionRule
from featcomb_app.inspection.ensemble import Ensemble, EnsembleSettings
from featcomb_app.inspection.localiser import Localiser, ScoreScale
from featcomb_app.learning.decision import DecisionRule
from featcomb_app.learning.familiarity import Familiarity
from featcomb_app.learning.targets.classes import ClassCalibration
from featcomb_app.learning.targets.number import NumberCalibration
from featcomb_app.learning.targets.tags import TagCalibration
from featcomb_app.model.contents import Model, TrainingImages
from featcomb_app.model.heads import AnomalyHead, KernelHead
from featcomb_app.model.kernel_model import BaseKernel, KernelModel
from featcomb_app.model.summary import TrainingSummary

Arrays = dict[str, NDArray]


@dataclass(frozen=True)
class _HeadSettings:
    parts: list[BaseKernel]
    novelty_parts: list[BaseKernel]
    stored_images: list[int]
    stored_strata: list[int]
    calibration: ClassCalibration | TagCalibration | NumberCalibration
    familiarity: Familiarity


@dataclass(frozen=True)
class _Settings:
    view: View
    networks: dict[str, Weights]
    inspector: tuple[EnsembleSettings, ScoreScale] | None
    #: None for an anomaly head.
    head: _HeadSettings | None
    rule: DecisionRule | InspectionRule
    names: list[str]
    labels: list[str]
    crowded: list[int]
    conditions: Conditions | None
    summary: TrainingSummary
    decisions: tuple[Decision, ...]


def take_apart(model: Model) -> tuple[dict[str, Any], Arrays]:
    config, localiser, head, training = model.config, model.localiser, model.head, model.training
    arrays = {"fingerprints": training.fingerprints} | _prefixed("vocabulary/", config.arrays())
    if localiser:
        arrays |= _prefixed("finder/", localiser.ensemble.arrays)
    head_settings = None
    if isinstance(head, KernelHead):
        arrays |= {"sketches": head.sketches}
        arrays |= _prefixed("classifier/", _kernel_arrays(head.classifier))
        arrays |= _prefixed("novelty/", _kernel_arrays(head.novelty_detector))
        head_settings = _HeadSettings(
            head.base_kernels,
            head.novelty_detector.base_kernels,
            head.stored_images,
            head.stored_strata,
            cast(Any, head.calibration),
            head.familiarity,
        )
    settings = _Settings(
        config.view,
        dict(config.networks),
        (localiser.ensemble.settings, localiser.scale) if localiser else None,
        head_settings,
        model.rule,
        training.names,
        training.labels,
        training.fixed_camera,
        training.conditions,
        model.summary,
        model.decisions,
    )
    return msgspec.to_builtins(settings), arrays


def assemble(stored: dict[str, Any], arrays: Arrays) -> Model:
    settings, localiser = msgspec.convert(stored, _Settings), None
    if settings.inspector:
        ensemble_settings, scale = settings.inspector
        localiser = Localiser(Ensemble(ensemble_settings, _under("finder/", arrays)), scale)
    vocabularies = FeatureConfig.vocabularies_in(_under("vocabulary/", arrays))
    training = TrainingImages(
        settings.names, settings.labels, arrays["fingerprints"], settings.crowded, settings.conditions
    )
    head = _kernel_head(settings.head, arrays) if settings.head else AnomalyHead()
    config = FeatureConfig(settings.view, vocabularies, settings.networks)
    return Model(config, localiser, head, settings.rule, training, settings.summary, settings.decisions)


def _kernel_head(settings: _HeadSettings, arrays: Arrays) -> KernelHead:
    classifier = _kernel_model(settings.parts, _under("classifier/", arrays))
    detector = _kernel_model(settings.novelty_parts, _under("novelty/", arrays))
    return KernelHead(
        classifier,
        settings.stored_images,
        settings.stored_strata,
        arrays["sketches"],
        settings.calibration,
        detector,
        settings.familiarity,
    )


def _kernel_arrays(model: KernelModel) -> Arrays:
    return {
        "coefficients": model.coefficients,
        "bias": model.bias,
        **_prefixed("stored/", model.stored),
        **{f"folded/{name}": weights for name, (weights, _) in model.primal.items()},
        **{f"steps/{name}": steps for name, (_, steps) in model.primal.items()},
    }


def _kernel_model(base_kernels: list[BaseKernel], arrays: Arrays) -> KernelModel:
    primal = {name: (weights, arrays[f"steps/{name}"]) for name, weights in _under("folded/", arrays).items()}
    stored = _under("stored/", arrays)
    return KernelModel(base_kernels, arrays["coefficients"], arrays["bias"], stored, primal)


def _prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

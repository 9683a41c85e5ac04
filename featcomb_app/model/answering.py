"""What a model sees in decoded images, as predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from featcomb_app.errors import FeatcombError
from featcomb_app.learning.targets.operating_point import chosen_classes, not_good_scores
from featcomb_app.model.contents import Model
from featcomb_app.model.peak_scores import peak_scores
from featcomb_app.model.prediction import Explanation, Neighbour, Prediction, Status
from featcomb_app.model.scoring import Findings
from featcomb_app.model.seeing import Seen

NEIGHBOURS_SHOWN = 3


@dataclass(frozen=True)
class Request:
    """What to say about each image."""

    top: int = 3
    explain: bool = False
    min_confidence: float = 0.0
    #: The folder to write maps to, and whether to make them in any case.
    maps: Path | None = None
    evidence: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.top, Integral) and self.top >= 1):
            raise FeatcombError(f"top must be a whole number of at least 1, not {self.top!r}.")
        if not (isinstance(self.min_confidence, Real) and 0 <= self.min_confidence <= 1):
            raise FeatcombError(f"min_confidence must be from 0 to 1, not {self.min_confidence!r}.")


def answers(
    model: Model, images: list[Seen], found: Findings | None, request: Request
) -> Iterator[Prediction]:
    """An anomaly model has no machine, and so no findings."""
    calibration, conditions, summary = model.calibration, model.training.conditions, model.summary
    inspector, peaks = (
        model.recipe.inspector,
        np.array([image.spot and image.spot.evidence for image in images]),
    )
    if found:
        scores, likeness, decoy_scores = found.scores.total, found.resemblances, found.decoy_scores
    else:
        assert inspector is not None
        scores = peak_scores(peaks, inspector.scale)
        likeness, decoy_scores = np.zeros(scores.shape), np.zeros(len(scores), np.float32)
    familiarities = model.familiarity(calibration, scores, likeness, decoy_scores).tolist()
    everything = calibration(scores, likeness)
    if summary.inspection:
        good = summary.classes.index(str(summary.good_label))
        if summary.inspection.joining and inspector:
            everything = summary.inspection.joining(everything, inspector.scale.standard(peaks), good)
    for row, (image, calibrated) in enumerate(zip(images, everything, strict=True)):
        answer, familiarity, score = (
            calibration.answer(calibrated, summary.classes, request.top),
            familiarities[row],
            None,
        )
        if summary.inspection:
            label, score = (
                int(chosen_classes(calibrated, good, summary.inspection.bar)),
                float(not_good_scores(calibrated, good)),
            )
            answer = replace(answer, label=summary.classes[label], confidence=float(calibrated[label]))
        note = conditions.blankness(image.pixels) if conditions else ""
        if note:
            familiarity = min(familiarity, -1.0)
        elif familiarity < 0 and conditions:
            note = conditions.likeliest_cause(image.pixels, image.side)
        is_unsure = answer.is_in_doubt or (answer.confidence or 0) < request.min_confidence
        status: Status = "unfamiliar" if familiarity < 0 else "unsure" if is_unsure else "ok"
        yield Prediction(
            "",
            answer.label,
            answer.confidence,
            status,
            note,
            answer.top,
            familiarity,
            _explanation(model, found, row, calibrated) if request.explain and found else None,
            score=score,
            regions=image.regions,
            low=answer.low,
            high=answer.high,
            value=answer.value,
            evidence=image.evidence,
        )


def _explanation(model: Model, found: Findings, row: int, calibrated: NDArray) -> Explanation:
    training, scores = model.training, found.scores
    # An image is as similar as the nearest of it and its drifted copies.
    similarities = np.full(len(training.names), -np.inf)
    np.maximum.at(similarities, model.stored_images, found.similarities()[row])
    nearest = [at for at in _largest(similarities, NEIGHBOURS_SHOWN) if np.isfinite(similarities[at])]
    leads = scores.by_part[:, row] @ model.calibration.direction(scores.total[row], calibrated)
    return Explanation(
        [Neighbour(training.names[at], training.labels[at], float(similarities[at])) for at in nearest],
        dict(sorted(zip(model.summary.selected, leads.tolist(), strict=True), key=lambda pair: -pair[1])),
    )


def _largest(values: NDArray, count: int) -> NDArray[np.intp]:
    """Their places, without sorting the rest. Of equal values the first wins."""
    rank = max(len(values) - count, 0)
    places = np.flatnonzero(values >= np.partition(values, rank)[rank])
    return places[np.argsort(-values[places], kind="stable")[:count]]

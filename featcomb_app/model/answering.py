"""What a model sees in decoded images, as predictions."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels
from featcomb_app.errors import FeatcombError
from featcomb_app.model.contents import Model
from featcomb_app.model.prediction import Explanation, Neighbour, Prediction, Status
from featcomb_app.model.scoring import Findings

NEIGHBOURS_SHOWN = 3


@dataclass(frozen=True)
class Request:
    """What to say about each image."""

    top: int = 3
    explain: bool = False
    min_confidence: float = 0.0

    def __post_init__(self) -> None:
        if not (isinstance(self.top, Integral) and self.top >= 1):
            raise FeatcombError(f"top must be a whole number of at least 1, not {self.top!r}.")
        if not (isinstance(self.min_confidence, Real) and 0 <= self.min_confidence <= 1):
            raise FeatcombError(f"min_confidence must be from 0 to 1, not {self.min_confidence!r}.")


def answers(
    model: Model, images: list[tuple[Pixels, float]], found: Findings, request: Request
) -> Iterator[Prediction]:
    """``images`` are the pixels, each with the mean side of its source."""
    calibration, conditions, scores = model.calibration, model.training.conditions, found.scores.total
    familiarities = model.familiarity(calibration, scores, found.resemblances, found.decoy_scores).tolist()
    for row, calibrated in enumerate(calibration(scores, found.resemblances)):
        answer, familiarity = (
            calibration.answer(calibrated, model.summary.classes, request.top),
            familiarities[row],
        )
        note = conditions.blankness(images[row][0]) if conditions else ""
        if note:
            familiarity = min(familiarity, -1.0)
        elif familiarity < 0 and conditions:
            note = conditions.likeliest_cause(*images[row])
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
            _explanation(model, found, row, calibrated) if request.explain else None,
            low=answer.low,
            high=answer.high,
            value=answer.value,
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

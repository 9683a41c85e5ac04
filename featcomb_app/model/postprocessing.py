"""From a head's outputs to predictions, by the model's decision rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from featcomb_app.errors import FeatcombError
from featcomb_app.model.contents import Model
from featcomb_app.model.heads import HeadOutput
from featcomb_app.model.preprocessing import Preprocessed
from featcomb_app.tasks.prediction import Explanation, Neighbour, Prediction, Status

NEIGHBOURS_SHOWN = 3


@dataclass(frozen=True)
class Request:
    """What to say about each image."""

    top: int = 3
    explain: bool = False
    min_confidence: float = 0.0
    #: The folder to write heatmaps to, and whether to make them in any case.
    maps: Path | None = None
    heatmaps: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.top, Integral) and self.top >= 1):
            raise FeatcombError(f"top must be a whole number of at least 1, not {self.top!r}.")
        if not (isinstance(self.min_confidence, Real) and 0 <= self.min_confidence <= 1):
            raise FeatcombError(f"min_confidence must be from 0 to 1, not {self.min_confidence!r}.")


def postprocess(
    model: Model, images: list[Preprocessed], scored: HeadOutput, request: Request
) -> Iterator[Prediction]:
    names, conditions = model.summary.classes, model.training.conditions
    explain = scored.explain if request.explain else None
    fused = model.rule.fuse(scored.outputs, np.array([image.peak for image in images]))
    for row, (image, outputs) in enumerate(zip(images, fused, strict=True)):
        answer = model.rule.revise(model.head.calibration.answer(outputs, names, request.top), outputs, names)
        familiarity = float(scored.familiarities[row])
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
            _explanation(model, *explain(row, outputs)) if explain else None,
            score=answer.score,
            regions=image.regions,
            low=answer.low,
            high=answer.high,
            value=answer.value,
            heatmap=image.heatmap,
        )


def _explanation(model: Model, similarities: NDArray, contributions: NDArray) -> Explanation:
    training, by_feature = model.training, zip(model.summary.selected, contributions.tolist(), strict=True)
    nearest = [at for at in _largest(similarities, NEIGHBOURS_SHOWN) if np.isfinite(similarities[at])]
    return Explanation(
        [Neighbour(training.names[at], training.labels[at], float(similarities[at])) for at in nearest],
        dict(sorted(by_feature, key=lambda pair: -pair[1])),
    )


def _largest(values: NDArray, count: int) -> NDArray[np.intp]:
    """Their places, without sorting the rest. Of equal values the first wins."""
    rank = max(len(values) - count, 0)
    places = np.flatnonzero(values >= np.partition(values, rank)[rank])
    return places[np.argsort(-values[places], kind="stable")[:count]]

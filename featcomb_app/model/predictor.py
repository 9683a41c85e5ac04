"""A model and images to predictions."""

import os
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from extractors.arrays import Pixels
from extractors.costs import Costs
from extractors.names import feature
from featcomb_app.errors import FeatcombError, UnreadableImageError
from featcomb_app.features.recipe import Features, stacked
from featcomb_app.images.decode import decode
from featcomb_app.images.opening import ImageSource
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.targets.softmax import compressed
from featcomb_app.model.contents import Model
from featcomb_app.model.file import write_model
from featcomb_app.model.prediction import Explanation, Neighbour, Prediction, Status
from featcomb_app.model.scoring import Findings, ModelScorer, lanes
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.parallel.processes import workers_for
from featcomb_app.parallel.workers import Workers

NEIGHBOURS_SHOWN = 3
#: By the table of costs. Below it, waking other threads takes longer than they save.
SHARED_COST = 8


@dataclass(frozen=True)
class Request:
    """What to say about each image."""

    top: int = 3
    explain: bool = False
    min_confidence: float = 0.0

    def __post_init__(self) -> None:
        if not (self.top >= 1 and 0 <= self.min_confidence <= 1):
            raise FeatcombError("top must be at least 1, and min_confidence from 0 to 1.")


class Predictor:
    """A trained model. Images are paths, Pillow images or arrays."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._scorer = ModelScorer(model)

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.model,)  # The scorer is larger than the model, and is built anew.

    @property
    def summary(self) -> TrainingSummary:
        return self.model.summary

    @property
    def classes(self) -> list[str]:
        return self.model.summary.classes

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(self.model, path)

    @overload
    def predict(self, images: ImageSource, *, jobs: int | None = None) -> Any: ...
    @overload
    def predict(self, images: Iterable[ImageSource], *, jobs: int | None = None) -> list[str]: ...
    def predict(self, images: Any, *, jobs: int | None = None) -> Any:
        """The label of one image, or a list of the labels of several. An unreadable image is an error."""
        labels = [prediction.label for prediction in self._all_readable(images, 1, jobs)]
        return labels[0] if _is_one_image(images) else labels

    def predict_proba(self, images: Any, *, jobs: int | None = None) -> NDArray[np.float64]:
        """A row an image, with a column for each of ``classes``."""
        predictions = self._all_readable(images, len(self.classes), jobs)
        rows = [[prediction.top[label] for label in self.classes] for prediction in predictions]
        return np.array(rows).reshape(-1, len(self.classes))

    def classify(
        self,
        images: Any,
        *,
        top: int = 3,
        explain: bool = False,
        min_confidence: float = 0.0,
        jobs: int | None = None,
    ) -> list[Prediction]:
        """A full answer for each image; an unreadable one gets the status ``error``."""
        sources = [images] if _is_one_image(images) else images
        with workers_for(sources, jobs) as workers:
            return list(self.stream(sources, Request(top, explain, min_confidence), workers))

    def stream(
        self, images: Iterable[ImageSource], request: Request, workers: Workers, total: int | None = None
    ) -> Iterator[Prediction]:
        """Predictions in the images' order, in memory that does not grow with their number."""
        total = len(images) if isinstance(images, Sized) else total
        located = (_Located.of(image, elsewhere=not workers.is_local) for image in images)
        mapper = workers.brief_map if total == 1 and workers.is_local and self._is_worth_sharing else None
        portable = not self.model.recipe.networks.keys() & set(self.summary.selected)
        return workers.stream(
            partial(_predict_batch, self, request, mapper),
            located,
            "Classifying",
            total,
            portable=portable and not mapper,
        )

    @cached_property
    def _is_worth_sharing(self) -> bool:
        """Whether a lone image is work enough to be shared among the cores, by its features."""
        steps = [feature(name).steps for name in self.summary.selected]
        return Costs(steps, [0] * len(steps), self.model.recipe.view.size)(range(len(steps))) >= SHARED_COST

    def _score(self, images: list[Pixels], mapper: Map | None) -> Findings:
        """With a ``mapper``, each lane of features is computed on its own thread, when first read."""
        parts, found = self.model.machine.parts, Features()
        together = [[part.name for part in lane] for lane in (lanes(parts) if mapper else [parts])]

        def features(name: str) -> NDArray:
            if name not in found:
                names = next(names for names in together if name in names)
                found.update(stacked(self.model.recipe.extract(images, names), names))
            return found[name]

        return self._scorer(features, len(images), mapper or map)

    def _all_readable(self, images: Any, top: int, jobs: int | None) -> list[Prediction]:
        predictions = self.classify(images, top=top, jobs=jobs)
        for number, prediction in enumerate(predictions):
            if prediction.status == "error":
                raise FeatcombError(f"Can't read {prediction.path or f'image {number}'}: {prediction.note}")
        return predictions


@dataclass(frozen=True)
class _Located:
    shown: str
    source: ImageSource

    @classmethod
    def of(cls, image: ImageSource, *, elsewhere: bool) -> "_Located":
        if not isinstance(image, str | os.PathLike):
            return cls("", image)
        # A worker on another machine starts in another folder.
        return cls(os.fspath(image), Path(image).absolute() if elsewhere else image)


def _predict_batch(
    predictor: Predictor, request: Request, mapper: Map | None, images: list[_Located]
) -> list[Prediction]:
    model, pixels, causes = predictor.model, [], {}
    for at, image in enumerate(images):
        try:
            pixels.append(decode(image.source, model.recipe.view))
        except UnreadableImageError as error:
            causes[at] = str(error)
    answers = iter(_answers(model, predictor._score(pixels, mapper), request) if pixels else [])
    return [
        Prediction(image.shown, "", None, "error", causes[at])
        if at in causes
        else replace(next(answers), path=image.shown)
        for at, image in enumerate(images)
    ]


def _answers(model: Model, found: Findings, request: Request) -> Iterator[Prediction]:
    classes, totals = model.summary.classes, compressed(found.scores.total)
    familiarities = model.familiarity(
        model.calibration.levelled(totals), found.resemblances, found.decoy_scores
    )
    for row, probabilities in enumerate(model.calibration.probabilities(totals)):
        ranking = np.argsort(-probabilities, kind="stable")
        confidence, familiarity = float(probabilities[ranking[0]]), float(familiarities[row])
        status: Status = "unsure" if confidence < request.min_confidence else "ok"
        yield Prediction(
            "",
            classes[ranking[0]],
            confidence,
            "unfamiliar" if familiarity < 0 else status,
            top={classes[label]: float(probabilities[label]) for label in ranking[: request.top]},
            familiarity=familiarity,
            explanation=_explanation(model, found, row, *ranking[:2]) if request.explain else None,
        )


def _explanation(model: Model, found: Findings, row: int, label: int, runner_up: int) -> Explanation:
    scores, similarities, classes = found.scores, found.similarities()[row], model.summary.classes
    # The features share the log odds in proportion to their leads.
    pair = scores.total[row, [label, runner_up]].astype(np.float64)
    slope = np.ptp(compressed(pair)) / np.ptp(pair) if np.ptp(pair) else 1
    leads = (
        slope
        * model.calibration.sharpness
        * (scores.by_part[:, row, label] - scores.by_part[:, row, runner_up])
    )
    return Explanation(
        [
            Neighbour(model.stored_names[at], classes[model.stored_labels[at]], float(similarities[at]))
            for at in _largest(similarities, NEIGHBOURS_SHOWN)
        ],
        dict(sorted(zip(model.summary.selected, leads.tolist(), strict=True), key=lambda pair: -pair[1])),
    )


def _largest(values: NDArray, count: int) -> NDArray[np.intp]:
    """Their places, without sorting the rest. Of equal values the first wins."""
    rank = max(len(values) - count, 0)
    places = np.flatnonzero(values >= np.partition(values, rank)[rank])
    return places[np.argsort(-values[places], kind="stable")[:count]]


def _is_one_image(images: object) -> bool:
    """An array of three axes is a stack of gray images, unless its last axis could be channels."""
    if isinstance(images, np.ndarray):
        return images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4)
    return isinstance(images, str | os.PathLike | Image.Image)

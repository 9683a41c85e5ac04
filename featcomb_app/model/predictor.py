"""A model and images to predictions."""

import os
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels
from extractors.costs import Costs
from extractors.names import feature
from featcomb_app.errors import FeatcombError, UnreadableImageError
from featcomb_app.features.config import Features, stacked
from featcomb_app.images.opening import ImageSource, is_one_image, settled
from featcomb_app.learning.blocks import Map
from featcomb_app.model.contents import Model
from featcomb_app.model.file import write_model
from featcomb_app.model.heads import HeadOutput
from featcomb_app.model.heatmap_files import with_heatmap_files
from featcomb_app.model.postprocessing import Request, postprocess
from featcomb_app.model.preprocessing import Preprocessed, preprocess
from featcomb_app.model.scoring import lanes
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.parallel.processes import workers_for
from featcomb_app.parallel.workers import Workers
from featcomb_app.tasks.prediction import Prediction

#: By the table of costs. Below it, waking other threads takes longer than they save.
SHARED_COST = 8

__all__ = ["Predictor", "Request"]


class Predictor:
    """A trained model, as ``train`` and ``load`` return it.

    An image is a path, bytes, a binary stream, a Pillow image, an RGB or gray array, or ``BGR(array)``.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._scorer = model.head.scorer()

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.model,)  # The scorer is larger than the model, and is built anew.

    @property
    def summary(self) -> TrainingSummary:
        """What training found: the fields of ``inspect --json``."""
        return self.model.summary

    @property
    def classes(self) -> list[str]:
        """The classes or the tags, in the order of the columns of ``predict_proba``."""
        return self.model.summary.classes

    @property
    def extra_columns(self) -> tuple[str, ...]:
        """The fields of its predictions that a label file needs besides the usual ones."""
        localised = ("box",) * self.model.always_localises + ("map",) * self.has_maps
        return (*self.model.rule.columns, *localised, *self.model.task.columns)

    @property
    def has_maps(self) -> bool:
        """Whether it can give a heatmap of an image."""
        return self.model.localiser is not None

    def map_of(self, image: ImageSource) -> Pixels:
        """The heatmap of ``image``: a gray array of its upright size. A place from 128 up stands out.

        Raises:
            FeatcombError: The image can't be read, or the model has no heatmaps.
        """
        self.check(Request(heatmaps=True))
        heatmap = preprocess(settled(image), self.model, with_heatmap=True).heatmap
        assert heatmap is not None
        return heatmap.picture()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to ``path``. Raises ``FeatcombError`` if a file that is no model is there."""
        write_model(self.model, path)

    @overload
    def predict(self, images: ImageSource, *, jobs: int | None = None) -> Any: ...
    @overload
    def predict(self, images: Iterable[ImageSource], *, jobs: int | None = None) -> list[Any]: ...
    def predict(self, images: Any, *, jobs: int | None = None) -> Any:
        """The label of one image, or a list of the labels of several.

        Args:
            images: One image, or several.
            jobs: The cores to use; all by default.

        Raises:
            FeatcombError: An image can't be read.
        """
        labels = [prediction.label for prediction in self.classify_all(images, 1, jobs)]
        return labels[0] if self._is_one_image(images) else labels

    def predict_proba(self, images: Any, *, jobs: int | None = None) -> NDArray[np.float64]:
        """The probabilities: a row an image, with a column for each of ``classes``.

        Args:
            images: One image, or several.
            jobs: The cores to use; all by default.

        Raises:
            FeatcombError: An image can't be read, or the model gives a number.
        """
        if not self.classes:
            raise FeatcombError("A model of a number has no probabilities. classify gives its interval.")
        predictions = self.classify_all(images, len(self.classes), jobs)
        rows = [[prediction.top[label] for label in self.classes] for prediction in predictions]
        return np.array(rows).reshape(-1, len(self.classes))

    def classify(
        self,
        images: Any,
        *,
        top: int = 3,
        explain: bool = False,
        min_confidence: float = 0.0,
        maps: str | os.PathLike[str] | None = None,
        jobs: int | None = None,
    ) -> list[Prediction]:
        """A full answer for each image; an unreadable one gets the status ``error``.

        Args:
            images: One image, or several.
            top: How many of the likeliest classes to list.
            explain: Also name the most similar training images, and say what each feature contributed.
            min_confidence: Answers below this, from 0 to 1, are ``unsure``.
            maps: A folder in which to write each image's heatmap.
            jobs: The cores to use; all by default.
        """
        sources = [images] if self._is_one_image(images) else images
        request = Request(top, explain, min_confidence, None if maps is None else Path(maps))
        with workers_for(sources, jobs) as workers:
            return list(self.stream(sources, request, workers))

    def stream(
        self,
        images: Iterable[ImageSource],
        request: Request,
        workers: Workers,
        total: int | None = None,
        root: Path | None = None,
    ) -> Iterator[Prediction]:
        """Predictions in the images' order, in memory that does not grow with their number.

        Heatmaps are named by the images' paths within ``root``.
        """
        self.check(request)
        total = len(images) if isinstance(images, Sized) else total
        located = (_Located.of(image, elsewhere=not workers.is_local) for image in images)
        mapper = workers.brief_map if total == 1 and workers.is_local and self._is_worth_sharing else None
        networks = self.model.config.networks.keys()
        used_networks = networks & set(self.summary.selected or networks)  # Or else by the localiser.
        work = partial(_predict_batch, self, request, mapper)
        is_portable = not (used_networks or mapper)
        predictions = workers.stream(work, located, "Classifying", total, portable=is_portable)
        return with_heatmap_files(predictions, request.maps, root) if request.maps else predictions

    def check(self, request: Request) -> None:
        """Raises ``FeatcombError`` if this model can't give what the ``request`` asks for."""
        if (request.maps or request.heatmaps) and not self.has_maps:
            raise FeatcombError(
                "This model has no heatmaps. Train one with --good CLASS or --task anomaly, in the "
                "default or fast preset."
            )
        if request.explain and not self.summary.selected:
            raise FeatcombError("An anomaly model compares with no stored images. --maps shows what it saw.")
        if request.min_confidence and not self.classes:
            raise FeatcombError("--min-confidence does not apply to a number, which has an interval instead.")

    @cached_property
    def _is_worth_sharing(self) -> bool:
        """Whether a lone image is work enough to be shared among the cores, by its features."""
        steps = [feature(name).steps for name in self.summary.selected]
        return Costs(steps, [0] * len(steps), self.model.config.view.size)(range(len(steps))) >= SHARED_COST

    def _is_one_image(self, images: object) -> bool:
        """What is neither an image nor several is taken for one, and named as unreadable."""
        return is_one_image(images, self.model.config.view.channels) or not isinstance(images, Iterable)

    def _score(self, images: list[Preprocessed], mapper: Map | None) -> HeadOutput:
        """With a ``mapper``, each lane of features is computed on its own thread, when first read."""
        pixels, crops = [one.pixels for one in images], [one.crop for one in images if one.crop]
        kernels, found = self.model.head.base_kernels, Features()
        together = [[base.name for base in lane] for lane in (lanes(kernels) if mapper else [kernels])]

        def features(name: str) -> NDArray:
            if name not in found:
                names = next(names for names in together if name in names)
                found.update(stacked(self.model.config.extract(pixels, names, crops), names))
            return found[name]

        return self._scorer(features, np.array([one.peak for one in images]), mapper or map)

    def classify_all(self, images: Any, top: int, jobs: int | None) -> list[Prediction]:
        """``classify`` of ``images`` with ``top`` and ``jobs``, where an unreadable image is an error."""
        predictions = self.classify(images, top=top, jobs=jobs)
        for number, prediction in enumerate(predictions):
            if prediction.status == "error":
                raise FeatcombError(f"Can't read {prediction.path or f'image {number}'}: {prediction.note}")
        return predictions


@dataclass(frozen=True)
class _Located:
    shown: str
    source: ImageSource
    cause: str = ""

    @classmethod
    def of(cls, image: ImageSource, *, elsewhere: bool) -> "_Located":
        shown = os.fspath(image) if isinstance(image, str | os.PathLike) else ""
        try:
            source = settled(image)
        except UnreadableImageError as error:
            return cls(shown, b"", str(error))
        # A worker on another machine starts in another folder.
        return cls(shown, Path(shown).absolute() if elsewhere and shown and source is image else source)


def _predict_batch(
    predictor: Predictor, request: Request, mapper: Map | None, images: list[_Located]
) -> list[Prediction]:
    model, decoded = predictor.model, []
    with_heatmap = model.always_localises or request.heatmaps or request.maps is not None
    causes = {at: image.cause for at, image in enumerate(images) if image.cause}
    for at, image in enumerate(images):
        try:
            if at not in causes:
                decoded.append(preprocess(image.source, model, with_heatmap=with_heatmap))
        except UnreadableImageError as error:
            causes[at] = str(error)
    found = iter(postprocess(model, decoded, predictor._score(decoded, mapper), request) if decoded else [])
    return [
        Prediction(image.shown, "", None, "error", causes[at])
        if at in causes
        else replace(next(found), path=image.shown)
        for at, image in enumerate(images)
    ]

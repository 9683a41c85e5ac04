"""The whole system as scikit-learn estimators of images."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from featcomb_app.datasets.examples import Dataset, Example
from featcomb_app.errors import FeatcombError
from featcomb_app.estimators.checks import as_featcomb_errors
from featcomb_app.images.opening import settled
from featcomb_app.images.view import Crop
from featcomb_app.learning.targets.tags import SEPARATOR
from featcomb_app.model.predictor import Predictor
from featcomb_app.parallel.processes import workers_for
from featcomb_app.presets import TaskName
from featcomb_app.tasks.labels import Label, Tags
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.training.options import Options
from featcomb_app.training.trainer import train_model


class _ImageEstimator(BaseEstimator):
    def __init__(
        self,
        preset: str = "default",
        *,
        features: str | Sequence[str] | None = None,
        size: int | None = None,
        crop: Crop | None = None,
        seed: int = 0,
        jobs: int | None = None,
        cache: bool = True,
    ) -> None:
        self.preset = preset
        self.features = features
        self.size = size
        self.crop = crop
        self.seed = seed
        self.jobs = jobs
        self.cache = cache

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.three_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def _train(
        self,
        X: Any,
        labels: Sequence[Label],
        groups: ArrayLike | None,
        task: TaskName,
        tags: Sequence[str] = (),
    ) -> Self:
        images = list(map(settled, _images(X)))
        check_consistent_length(range(len(images)), range(len(labels)), groups)
        members = [None] * len(images) if groups is None else column_or_1d(groups).tolist()
        names = [
            Path(one).name if isinstance(one, str | os.PathLike) else f"image {at}"
            for at, one in enumerate(images)
        ]
        examples = list(map(Example, images, labels, names, members))
        chosen = {name: value for name, value in self.get_params().items() if name != "jobs"}
        options = Options(task=task, **chosen)
        with workers_for(images, self.jobs) as workers:
            self.model_ = Predictor(train_model(Dataset(examples, tags=tuple(tags)), options, workers))
        self.selected_ = self.model_.summary.selected
        return self

    def _predictions(self, X: Any) -> list[Prediction]:
        check_is_fitted(self)
        return self.model_.classify_all(_images(X), max(len(self.model_.classes), 1), self.jobs)


class ImageClassifier(ClassifierMixin, _ImageEstimator):
    """Learns one class an image, or several tags. ``X`` is a sequence of images, or a frame of one column.

    After fitting, ``model_`` is the trained model, with its ``summary``, ``classify`` and ``save``.

    Args:
        preset: ``default``, ``fast`` or ``paper``.
        features: Names to choose among instead of the preset's or, after a ``+``, as well.
        size: Images are scaled to about this many pixels squared. None chooses by the images.
        crop: X, Y, width and height of the region to look at.
        seed: The same seed gives the same model.
        jobs: The cores to use; all by default.
        cache: Whether to use the feature cache.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @as_featcomb_errors
    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """Learn from the images ``X``.

        Args:
            X: The images.
            y: A class for each, or an indicator matrix with a column a tag, in which NaN is unknown.
            groups: Images that share a value are held out together when accuracy is estimated.
        """
        given = np.asarray(y.toarray() if sparse.issparse(y) else y)
        if given.ndim == 2 and given.shape[1] > 1:
            marks = check_array(given, dtype=float, ensure_all_finite="allow-nan")
            if not np.isin(marks[np.isfinite(marks)], (0, 1)).all():
                raise FeatcombError("With several columns, y must hold only 0, 1, or NaN for unknown.")
            names = np.array([str(name) for name in getattr(y, "columns", range(marks.shape[1]))], object)
            if len(set(names)) < len(names) or any(SEPARATOR in name for name in names):
                raise FeatcombError(f"The columns of y need different names, without {SEPARATOR}.")
            self.classes_ = np.arange(len(names))
            tags = [Tags(frozenset(names[row == 1]), frozenset(names[np.isnan(row)])) for row in marks]
            return self._train(X, tags, groups, "tags", names.tolist())
        labels = column_or_1d(given)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        return self._train(X, [str(label) for label in labels], groups, "classes")

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For each image of ``X``, the probability of each of ``classes_``, or of each tag."""
        predictions = self._predictions(X)
        # The model sorts its classes as text, and lacks any that had no usable image.
        names = self.model_.classes if self.model_.model.task.is_multilabel else list(map(str, self.classes_))
        rows = [self.model_.model.task.outputs(one, names) for one in predictions]
        return np.array(rows).reshape(-1, len(names))

    def predict(self, X: Any) -> NDArray:
        """The class of each image of ``X``, or its row of the indicator matrix."""
        predictions, names = self._predictions(X), self.model_.classes
        if self.model_.model.task.is_multilabel:
            given = [str(one.label).split(SEPARATOR) for one in predictions]
            return np.array([[name in own for name in names] for own in given], int).reshape(-1, len(names))
        numbers: dict[object, int] = {str(label): at for at, label in enumerate(self.classes_)}
        return self.classes_[np.array([numbers[one.label] for one in predictions], int)]


class ImageRegressor(RegressorMixin, _ImageEstimator):
    """Learns one number an image. ``X`` and ``model_`` are as for ``ImageClassifier``.

    Args:
        preset: ``default`` or ``fast``.
        features, size, crop, seed, jobs, cache: As for ``ImageClassifier``.
    """

    @as_featcomb_errors
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the numbers ``y`` of the images ``X``.

        Those that share a value of ``groups`` are held out together.
        """
        return self._train(X, column_or_1d(y, dtype=float).tolist(), groups, "number")

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The number for each image of ``X``, before any rounding.

        ``model_.classify`` gives its interval too.
        """
        return np.array([one.value for one in self._predictions(X)], float)


def _images(X: Any) -> list[Any]:
    if isinstance(X, str | bytes | os.PathLike) or not hasattr(X, "__iter__"):
        raise FeatcombError("X must be a sequence of images. For a folder, use featcomb_app.train.")
    if hasattr(X, "columns") or (isinstance(X, np.ndarray) and X.ndim == 2):
        if X.shape[1] != 1:
            raise FeatcombError(f"X has {X.shape[1]} columns. Give one column of images or paths.")
        return list(np.asarray(X, object)[:, 0])
    return list(X)

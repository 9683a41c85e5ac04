"""The whole system as a scikit-learn classifier of images."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from featcomb_app.datasets.examples import Example
from featcomb_app.images.view import Crop
from featcomb_app.model.predictor import Predictor
from featcomb_app.parallel.processes import workers_for
from featcomb_app.training.options import Options
from featcomb_app.training.trainer import train_model


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """``X`` is a sequence of paths, Pillow images or arrays. The parameters are those of ``featcomb train``.

    After fitting, ``model_`` is the trained model, with its ``summary``, ``classify`` and ``save``.
    """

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

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Images that share a value of ``groups`` are held out together when accuracy is estimated."""
        images, labels = list(X), column_or_1d(y)
        check_consistent_length(range(len(images)), labels, groups)
        check_classification_targets(labels)
        members = [None] * len(images) if groups is None else column_or_1d(groups).tolist()
        examples = [
            Example(
                image,
                str(label),
                Path(image).name if isinstance(image, str | os.PathLike) else f"image {at}",
                group,
            )
            for at, (image, label, group) in enumerate(zip(images, labels, members, strict=True))
        ]
        options = Options(**{name: value for name, value in self.get_params().items() if name != "jobs"})
        with workers_for(images, self.jobs) as workers:
            self.model_ = Predictor(train_model(examples, options, workers))
        self.classes_ = np.unique(labels)
        self.selected_ = self.model_.summary.selected
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        # The model sorts its classes as text, and lacks any that had no usable image.
        columns = dict(
            zip(self.model_.classes, self.model_.predict_proba(list(X), jobs=self.jobs).T, strict=True)
        )
        absent = np.zeros_like(next(iter(columns.values())))
        return np.column_stack([columns.get(str(label), absent) for label in self.classes_])

    def predict(self, X: Any) -> NDArray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

"""What is to be labelled, by which model, and where the results go. Making a job checks all of that."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from featcomb_app.datasets.find import find_images
from featcomb_app.datasets.label_rows import LabelFormat
from featcomb_app.errors import FeatcombError
from featcomb_app.files import real, relative_path
from featcomb_app.images.survey import say_which_plane
from featcomb_app.model.file import model_digest
from featcomb_app.model.postprocessing import Request
from featcomb_app.model.predictor import Predictor
from featcomb_app.parallel.workers import Workers
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.task import Task

#: A folder is counted for the progress bar only up to here, so that the first rows never wait.
MOST_COUNTED = 10_000


@dataclass(frozen=True)
class Job:
    #: It is lazy, and gives one prediction a path, in order.
    predict: Callable[[Iterable[Path]], Iterator[Prediction]]
    folder: Path
    out: Path
    task: Task
    #: Stands for the model and its options.
    identity: str
    classes: Sequence[str] = ()
    extra_columns: Sequence[str] = ()
    #: The share of the model's held-out training images that were unfamiliar.
    usually_unfamiliar: float | None = None
    maps: Path | None = None
    sort_into: Path | None = None
    link: bool = False
    overwrite: bool = False

    @classmethod
    def of(
        cls, predictor: Predictor, folder: Path, out: Path, request: Request, workers: Workers, **options: Any
    ) -> "Job":
        def predict(paths: Iterable[Path]) -> Iterator[Prediction]:
            paths = iter(paths)
            head = list(islice(paths, MOST_COUNTED))
            say_which_plane(head)
            total = len(head) if len(head) < MOST_COUNTED else None
            return predictor.stream(chain(head, paths), request, workers, total, folder)

        predictor.check(request)
        model, identity = predictor.model, f"{model_digest(predictor.model)} {replace(request, maps=None)}"
        columns = [column for column in predictor.extra_columns if request.maps or column != "map"]
        options |= {"usually_unfamiliar": model.summary.unfamiliar_share, "maps": request.maps}
        return cls(predict, folder, out, model.task, identity, predictor.classes, columns, **options)

    def __post_init__(self) -> None:
        if self.link and self.sort_into is None:
            raise FeatcombError("--link needs --sort-into, the folder to make the links in.")
        if self.sort_into and not self.task.has_names:
            raise FeatcombError(
                "--sort-into needs classes, and this model gives numbers. Sort the label file instead."
            )
        for option, written in (("--sort-into", self.sort_into), ("--maps", self.maps)):
            if written and real(written) == real(self.folder):
                raise FeatcombError(
                    f"{option} is the folder being labelled. Name another, or a new one inside it."
                )

    @cached_property
    def format(self) -> LabelFormat:
        return LabelFormat(self.out, self.task, self.extra_columns)

    def images(self) -> Iterator[Path]:
        """Without those that the job itself writes."""
        outputs = filter(None, (self.sort_into, self.maps))
        return find_images(
            self.folder, exclude=[one for one in outputs if not real(self.folder).is_relative_to(real(one))]
        )

    def within_folder(self, path: str | Path) -> str:
        # By slicing, as Path.relative_to would cost more than all the rest of a row.
        return str(path)[self._folder_length :].replace(os.sep, "/")

    def row_path(self, path: str | Path) -> str:
        """An image's path as its row gives it."""
        return self._prefix + self.within_folder(path)

    def route_to(self, folder: Path) -> str:
        """What goes before a path within a folder, for it to resolve from the label file."""
        route = relative_path(real(folder), real(self.out.parent))
        return "" if route == "." else route.removesuffix("/") + "/"

    @cached_property
    def _prefix(self) -> str:
        return self.route_to(self.folder)

    @cached_property
    def _folder_length(self) -> int:
        return len(str(self.folder / "_")) - 1

"""Training and loading from Python."""

import os
from collections.abc import Sequence
from typing import Any

from featcomb_app.model.file import read_model
from featcomb_app.model.predictor import Predictor
from featcomb_app.parallel.processes import ProcessWorkers
from featcomb_app.parallel.workers import Progress, Workers, no_progress

Location = str | os.PathLike[str]


def load(path: Location) -> Predictor:
    """Open a saved model. The file holds no code, and none is run."""
    return Predictor(read_model(path))


def train(
    data: Location | Sequence[Location],
    *,
    encoding: str | None = None,
    group_by_subfolder: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Predictor:
    """Train on folders of class folders, or on CSV lists. ``options`` are the fields of ``Options``."""
    # Imported here, so that a program that only predicts does not wait for them.
    from featcomb_app.datasets.examples import Reading
    from featcomb_app.datasets.reading import read_examples
    from featcomb_app.training.options import Options
    from featcomb_app.training.trainer import train_model

    settings = Options(**options)
    locations = [data] if isinstance(data, str | os.PathLike) else data
    images = read_examples(
        locations, Reading(encoding=encoding, group_by_subfolder=group_by_subfolder), purpose="train"
    )
    with open_workers(jobs, scheduler, progress) as workers:
        return Predictor(train_model(images, settings, workers))


def open_workers(jobs: int | None, scheduler: str | None, progress: Progress) -> Workers:
    if scheduler is None:
        return ProcessWorkers(jobs, progress)
    from featcomb_app.parallel.cluster import ClusterWorkers

    return ClusterWorkers(scheduler, jobs, progress)

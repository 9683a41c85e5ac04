"""The labelling loop: sort each image, write its row, and watch for drift."""

import logging
from collections.abc import Generator
from contextlib import closing
from typing import Protocol

from featcomb_app.files import locked
from featcomb_app.labelling.drift import DriftMonitor
from featcomb_app.labelling.job import Job
from featcomb_app.labelling.sorting import Sorter
from featcomb_app.tasks.prediction import Prediction

logger = logging.getLogger(__name__)


class Feed(Protocol):
    """Where the images come from, and how their rows reach the label file."""

    job: Job
    drift_window: int | None

    def check(self) -> None:
        """Raises an error if the files that an earlier run left don't suit this job."""

    def predictions(self) -> Generator[tuple[Prediction, bool], None, None]:
        """Each with whether its row is still to be written."""

    def append(self, row: bytes) -> None: ...


def label_images(feed: Feed) -> Generator[Prediction, None, None]:
    """Yields each prediction once its row is written."""
    job, drift = feed.job, DriftMonitor(feed.job.usually_unfamiliar, feed.drift_window)
    with locked(job.out), closing(feed.predictions()) as predictions:
        feed.check()
        sorter = Sorter(job.sort_into, job.task, link=job.link) if job.sort_into else None
        for prediction, is_new in predictions:
            if is_new:
                if sorter:  # First, so that every row that survives a crash has been sorted.
                    sorter.place(prediction, job.within_folder(prediction.path))
                feed.append(job.format.encode(job.row_path(prediction.path), prediction))
            if prediction.status == "error":
                logger.warning("Skipped %s: %s", prediction.path, prediction.note)
            else:
                drift.add(prediction)
            yield prediction
    drift.check()

"""A model that is ready to answer, follows its file, and takes waiting images in batches."""

import asyncio
import io
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from featcomb_app import api
from featcomb_app.errors import FeatcombError
from featcomb_app.files import version_of
from featcomb_app.images.opening import Channels, ImageSource
from featcomb_app.model.file import model_digest
from featcomb_app.model.postprocessing import Request
from featcomb_app.model.predictor import Predictor
from featcomb_app.parallel.workers import BATCH, Workers
from featcomb_app.tasks.prediction import Prediction

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25


@dataclass(eq=False)
class _Job:
    images: list[bytes]
    request: Request
    answers: asyncio.Future[list[Prediction]]


class WarmModel:
    def __init__(self, path: Path, intensity_range: api.Range | None, workers: Workers) -> None:
        self.path, self._range, self._workers = path, intensity_range, workers
        #: Why the file that is there now is not the model in use.
        self.problem: str | None = None
        self._version = version_of(path)
        self.predictor, self.digest = self._warmed()
        self._threads, self._waiting, self._busy = ThreadPoolExecutor(workers.jobs), list[_Job](), 0

    def follow_file(self, stop: threading.Event) -> None:
        seen = self._version
        while not stop.wait(POLL_SECONDS):
            before, seen = seen, version_of(self.path)
            if seen != before or seen == self._version:  # It is still being written, or is the same.
                continue
            self._version = seen
            try:
                (self.predictor, self.digest), self.problem = self._warmed(), None
                logger.info("Now serving the new %s.", self.path)
            except Exception as error:  # Whatever is wrong with the new model, the old one still works.
                self.problem = str(error) or type(error).__name__
                logger.warning("Keeping the old model: %s", self.problem)

    async def classify(self, images: list[bytes], request: Request) -> list[Prediction]:
        """All the images of one call are answered by one model."""
        job = _Job(images, request, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._start_batches()
        return await job.answers

    def _start_batches(self) -> None:
        while self._waiting and self._busy < self._workers.jobs:
            alike = [job for job in self._waiting if job.request == self._waiting[0].request]
            batch = alike[: min(BATCH, -(-len(self._waiting) // self._workers.jobs))]
            self._waiting = [job for job in self._waiting if job not in batch]
            # Only a request that is alone may spread over the cores.
            workers = Workers(1) if self._busy or self._waiting else self._workers
            self._busy += 1
            loop = asyncio.get_running_loop()
            loop.run_in_executor(self._threads, self._answer, batch, workers).add_done_callback(self._finish)

    def _answer(self, batch: list[_Job], workers: Workers) -> list[tuple[_Job, list[Prediction] | Exception]]:
        try:
            images = [image for job in batch for image in job.images]
            answers = self.predictor.stream(images, batch[0].request, workers)
            return [(job, [next(answers) for _ in job.images]) for job in batch]
        except Exception as error:
            if len(batch) == 1:
                return [(batch[0], error)]
        return [outcome for job in batch for outcome in self._answer([job], workers)]  # It fails no other.

    def _finish(self, done: asyncio.Future[list[tuple[_Job, list[Prediction] | Exception]]]) -> None:
        self._busy -= 1
        self._start_batches()
        for job, outcome in done.result():
            if job.answers.cancelled():
                continue
            if isinstance(outcome, Exception):
                job.answers.set_exception(outcome)
            else:
                job.answers.set_result(outcome)

    def _warmed(self) -> tuple[Predictor, str]:
        """The first answers load the compiled loops and the decoders, and prepare the stored images."""
        predictor = api.load(self.path, intensity_range=self._range)
        view = predictor.model.config.view
        x, y, width, height = view.crop or (0, 0, view.size, view.size)
        shape = (y + height, x + width, view.channels or 3)
        pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        images: list[ImageSource] = [Channels(pixels)] * 2
        if not view.channels:
            Image.fromarray(pixels).save(colour := io.BytesIO(), "JPEG")
            Image.fromarray(pixels[..., 0]).save(gray := io.BytesIO(), "PNG")
            images = [colour.getvalue(), gray.getvalue()]
        for image in images:
            if (answer := next(predictor.stream([image], Request(), self._workers))).status == "error":
                raise FeatcombError(f"{self.path} can't answer: {answer.note}. Train it again.")
        return predictor, model_digest(predictor.model)

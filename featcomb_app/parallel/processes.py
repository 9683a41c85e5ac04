"""Sharing a long job with other processes, which unlike threads have an interpreter lock each."""

import pickle
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from featcomb_app.parallel.helper_process import HelperProcess
from featcomb_app.parallel.workers import Progress, Work, Workers, no_progress

#: With fewer images, the processes would hardly have started when the work is done.
FEWEST_IMAGES = 256
IMAGES_PER_JOB = 64
#: Each process holds its own copy of the model, so a large one is shared among threads instead.
MOST_SHARED_BYTES = 2**26


class ProcessWorkers(Workers):
    """This process works on a stream from the start, and others join it as they become ready."""

    def __init__(self, jobs: int | None = None, progress: Progress = no_progress) -> None:
        super().__init__(jobs, progress)
        self._helpers: list[HelperProcess] = []

    def _run_batches(
        self, work: Work, batches: Iterator[list], total: int | None, portable: bool
    ) -> Iterator[list]:
        is_long = total is None or (total >= FEWEST_IMAGES and total >= IMAGES_PER_JOB * self.jobs)
        pickled = pickle.dumps(work) if portable and (is_long or self._helpers) and self.jobs > 1 else b""
        if not (0 < len(pickled) <= MOST_SHARED_BYTES and self._start_helpers()):
            return super()._run_batches(work, batches, total, portable)
        idle = SimpleQueue[Work]()
        idle.put(work)

        def join_when_ready(helper: HelperProcess) -> None:
            with suppress(Exception):  # The results are the same without one that can't start.
                helper.run(pickled, None)
                idle.put(partial(helper.run, pickled))

        for helper in self._helpers:
            threading.Thread(target=join_when_ready, args=(helper,), daemon=True).start()

        def run(batch: list) -> list:
            worker = idle.get()
            try:
                return worker(batch)
            finally:
                idle.put(worker)

        return self.map(run, batches)

    def _start_helpers(self) -> bool:
        """A frozen application has no interpreter to start, and some sandboxes allow no processes."""
        with suppress(OSError):
            while len(self._helpers) < self.jobs - 1 and sys.executable and not hasattr(sys, "frozen"):
                self._helpers.append(HelperProcess())
                self._exits.callback(self._helpers[-1].stop)
        return bool(self._helpers)


def workers_for(images: Iterable[object], jobs: int | None) -> Workers:
    """Any process can open a file, while a caller's objects may not survive pickling."""
    are_files = isinstance(images, list | tuple) and all(isinstance(image, str | Path) for image in images)
    return ProcessWorkers(jobs) if are_files else Workers(jobs)

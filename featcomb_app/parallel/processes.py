"""Sharing a long job with other processes, which unlike threads have an interpreter lock each."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from pathlib import Path
from queue import SimpleQueue

from featcomb_app.errors import FeatcombError
from featcomb_app.parallel.thread_limits import single_threaded
from featcomb_app.parallel.workers import Progress, Work, Workers, no_progress

#: With fewer images, the processes would hardly have started when the work is done.
FEWEST_IMAGES = 128
IMAGES_PER_JOB = 32
#: Each process holds its own copy of the model, so a large one is shared among threads instead.
MOST_SHARED_BYTES = 2**26
IDLE_SECONDS = 120


class ProcessWorkers(Workers):
    """This process works on a stream from the start, and others join it as they become ready."""

    def __init__(self, jobs: int | None = None, progress: Progress = no_progress) -> None:
        super().__init__(jobs, progress)
        self._helpers: list[_Helper] = []

    def _run_batches(
        self, work: Work, batches: Iterator[list], total: int | None, portable: bool
    ) -> Iterator[list]:
        is_long = total is None or (total >= FEWEST_IMAGES and total >= IMAGES_PER_JOB * self.jobs)
        pickled = pickle.dumps(work) if portable and (is_long or self._helpers) and self.jobs > 1 else b""
        if not (0 < len(pickled) <= MOST_SHARED_BYTES and self._start_helpers()):
            return super()._run_batches(work, batches, total, portable)
        idle, name = SimpleQueue[Work](), uuid.uuid4().hex
        idle.put(work)
        for helper in self._helpers:
            helper.join(name, pickled, idle.put)

        def run(batch: list) -> list:
            worker = idle.get()
            try:
                return worker(batch)
            finally:
                idle.put(worker)

        return self.map(run, batches)

    def _start_helpers(self) -> bool:
        """A daemon may have no children, and some sandboxes have no locks to share with them."""
        with suppress(OSError, NotImplementedError):
            while len(self._helpers) < self.jobs - 1 and not multiprocessing.current_process().daemon:
                self._helpers.append(_Helper())
                self._exits.callback(self._helpers[-1].stop)
        return bool(self._helpers)


def workers_for(images: Iterable[object], jobs: int | None) -> Workers:
    """Any process can open a file, while a caller's objects may not survive pickling."""
    are_files = isinstance(images, list | tuple) and all(isinstance(image, str | Path) for image in images)
    return ProcessWorkers(jobs) if are_files else Workers(jobs)


class _Helper:
    """One process. Unlike the standard library's, it neither forks nor runs the caller's script again."""

    def __init__(self) -> None:
        from joblib.externals import loky

        self._broken = loky.BrokenProcessPool
        self._pool = loky.ProcessPoolExecutor(
            1,
            initializer=_start,
            initargs=(os.getpid(),),
            timeout=IDLE_SECONDS,
            env={"OPENBLAS_NUM_THREADS": "1"},
        )

    def join(self, name: str, pickled: bytes, when_ready: Callable[[Work], None]) -> None:
        loading = self._submit(_load, name, pickled)
        loading.add_done_callback(lambda _: when_ready(partial(self._run, name, pickled)))

    def stop(self) -> None:
        self._pool.shutdown()

    def _submit(self, function: Callable, *arguments: object) -> Future:
        with _interrupts_held():  # Any job may start the process anew.
            return self._pool.submit(function, *arguments)

    def _run(self, name: str, pickled: bytes, batch: list) -> list:
        try:
            # A process that was idle for long has been replaced by one that knows nothing.
            while (results := self._submit(_run, name, batch).result()) is None:
                self._submit(_load, name, pickled).result()
        except self._broken as error:
            raise FeatcombError(
                "A worker process died, perhaps for lack of memory. Try fewer --jobs."
            ) from error
        return results


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that starts meanwhile inherits this, so Ctrl-C can't catch it halfway through its imports."""
    with ExitStack() as exits:
        if os.name == "posix":
            resource_tracker.ensure_running()  # loky would start it later, and starting it ends the hold.
            earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            exits.callback(signal.pthread_sigmask, signal.SIG_SETMASK, earlier)
        yield


_loaded: dict[str, Work] = {}


def _start(parent: int) -> None:
    from joblib.externals.loky import process_executor

    # loky would take a model that unpacks to over 300 MB for a leak, and restart the process again and again.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed can't stop its workers. Windows hides that, and there they end when idle."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _load(name: str, pickled: bytes) -> None:
    _loaded.clear()
    _loaded[name] = pickle.loads(pickled)


def _run(name: str, batch: list) -> list | None:
    with single_threaded():
        return _loaded[name](batch) if name in _loaded else None

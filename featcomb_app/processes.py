"""Running a long job on processes, which unlike threads never wait for one another's interpreter lock."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from featcomb_app.errors import FeatcombError
from featcomb_app.threads import single_threaded
from featcomb_app.workers import Workers, in_order

#: With fewer images, starting the processes takes longer than they save.
FEWEST_IMAGES = 2000
#: Each process holds its own copy of the model, so a large one is shared among threads instead.
MOST_SHARED_BYTES = 2**26
IDLE_SECONDS = 120

_shared: Any = None


class FileWorkers(Workers):
    """For images that are files, which another process can open as well as this one."""

    def _run_batches(
        self,
        function: Callable[..., list],
        shared: Any,
        batches: Iterator[list],
        total: int | None,
        portable: bool,
    ) -> Iterator[list]:
        if portable and (total is None or total >= FEWEST_IMAGES) and self.jobs > 1:
            pickled = pickle.dumps(shared)
            if len(pickled) <= MOST_SHARED_BYTES:
                return self._on_processes(function, pickled, batches)
        return super()._run_batches(function, shared, batches, total, portable)

    def _on_processes(
        self, function: Callable[..., list], pickled: bytes, batches: Iterator[list]
    ) -> Iterator[list]:
        # Unlike the standard library's, these processes neither fork nor run the caller's script again.
        from joblib.externals import loky

        pool = loky.ProcessPoolExecutor(
            self.jobs,
            initializer=_start,
            initargs=(pickled, os.getpid()),
            timeout=IDLE_SECONDS,
            env={"OPENBLAS_NUM_THREADS": "1"},
        )
        self._exits.callback(pool.shutdown)
        work = partial(_run, function)
        try:
            yield from in_order((pool.submit(work, batch).result for batch in batches), ahead=3 * self.jobs)
        except loky.BrokenProcessPool as error:
            raise FeatcombError(
                "A worker process died, perhaps for lack of memory. Try fewer --jobs."
            ) from error
        finally:
            pool.shutdown()


def _start(pickled: bytes, parent: int) -> None:
    global _shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _shared = pickle.loads(pickled)


def _end_with(parent: int) -> None:
    """A parent that is killed can't stop its workers. Windows hides that, and there they end when idle."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run(function: Callable[..., list], batch: list) -> list:
    with single_threaded():
        return function(_shared, batch)

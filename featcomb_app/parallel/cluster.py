"""Running the work on images on an existing Dask cluster. It needs the ``cluster`` extra."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from featcomb_app.digests import source_digest
from featcomb_app.errors import FeatcombError
from featcomb_app.parallel.allocator import keep_freed_memory
from featcomb_app.parallel.thread_limits import single_threaded
from featcomb_app.parallel.workers import Progress, Work, Workers, in_order, no_progress

try:
    import distributed
except ImportError as error:
    raise FeatcombError(
        "--scheduler needs the cluster extra: pip install '.[cluster]' in featcomb's folder, "
        "or pip install 'dask[distributed]'."
    ) from error

CONNECT_SECONDS = 10
#: How long a cluster may be without workers, at the start or while those that died are replaced.
WORKERLESS_SECONDS = 15


class ClusterWorkers(Workers):
    """``stream`` runs on the cluster, and ``map`` here."""

    is_local = False

    def __init__(self, address: str, jobs: int | None = None, progress: Progress = no_progress) -> None:
        super().__init__(jobs, progress)
        self._address = address

    def __enter__(self) -> Self:
        try:
            self._client = distributed.Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise FeatcombError(
                f"No Dask scheduler answers at {self._address}. Check the address, and that it is running."
            ) from error
        self._exits.callback(self._client.close)
        try:
            self._await_workers()
            self._check_versions()
        except BaseException:
            self._exits.close()
            raise
        return super().__enter__()

    def _await_workers(self) -> None:
        deadline = time.monotonic() + WORKERLESS_SECONDS
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise FeatcombError(
                    f"The cluster has no workers. Start some with: dask worker {self._address}"
                )
            time.sleep(0.2)

    def _check_versions(self) -> None:
        # Local, so that it is sent whole and runs where featcomb is missing.
        def version() -> str:
            from featcomb_app.digests import source_digest

            return source_digest()

        for worker, found in self._client.run(version, on_error="return").items():
            if found != source_digest():
                raise _other_version(worker)

    def _run_batches(
        self, work: Work, batches: Iterator[list], total: int | None, portable: bool
    ) -> Iterator[list]:
        # A plugin reaches each worker once, those that join later included.
        name = f"featcomb-{uuid.uuid4().hex}"
        self._client.register_plugin(_Shared(work), name=name)
        self._exits.callback(self._forget, name)

        def start(batch: list) -> Callable[[], list]:
            paths = [getattr(item, "source", item) for item in batch]
            visible = [os.fspath(path) for path in paths if isinstance(path, Path) and os.path.isfile(path)]  # noqa: PTH113
            task = _Task(name, batch, visible, source_digest())
            return partial(self._result, self._client.submit(task, pure=False))

        return in_order(map(start, batches), ahead=4 * sum(self._client.nthreads().values()) or 4)

    def _result(self, future: Any) -> list:
        try:
            while True:
                try:
                    return future.result(timeout=2)
                except TimeoutError:
                    self._await_workers()
        except FeatcombError:
            raise
        except Exception as error:
            raise FeatcombError(f"The cluster at {self._address} failed: {error!r}") from error

    def _forget(self, name: str) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(name)


class _Shared(distributed.WorkerPlugin):
    def __init__(self, work: Work) -> None:
        self.work = work


@dataclass
class _Task:
    """An object, since Dask would search plain arguments for keys of its own."""

    shared_name: str
    batch: list
    visible: list[str]
    version: str

    def __call__(self) -> list:
        worker = distributed.get_worker()
        if self.version != source_digest():
            raise _other_version(worker.address)
        for path in self.visible:
            if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises where access is denied.
                raise FeatcombError(
                    f"The worker at {worker.address} can't see {path}. "
                    "Every worker needs the images under the same paths."
                )
        if worker.nanny:  # Otherwise the worker may live in the caller's own process.
            keep_freed_memory()
        with single_threaded():
            return worker.plugins[self.shared_name].work(self.batch)


def _other_version(worker: str) -> FeatcombError:
    return FeatcombError(
        f"The worker at {worker} has another version of featcomb, or none. Install this one on every worker."
    )

"""Running work on threads. The loops, BLAS and the decoders all release the interpreter lock."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from itertools import chain, islice
from numbers import Integral
from typing import Any, Self, TypeVar

from featcomb_app.errors import FeatcombError
from featcomb_app.parallel.thread_limits import single_threaded

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Takes items, what is being done to them and how many there are; yields the same items.
Progress = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
#: Takes a batch of images, and gives a result for each.
Work = Callable[[list], list]

BATCH = 16


def no_progress(items: Iterable[Item], description: str, total: int | None) -> Iterable[Item]:
    return items


class Workers:
    """A context in which each job keeps to one core, so that results don't depend on the number of jobs."""

    #: Whether results stay in this process, and so cost nothing to pass around.
    is_local = True

    def __init__(self, jobs: int | None = None, progress: Progress = no_progress) -> None:
        if jobs is not None and not (isinstance(jobs, Integral) and (jobs >= 1 or jobs == -1)):
            raise FeatcombError(f"The number of jobs must be at least 1, not {jobs!r}.")
        self._asked, self.progress = jobs, progress
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        self._exits.enter_context(single_threaded())
        return self

    def __exit__(self, *details: object) -> None:
        self._exits.close()

    @cached_property
    def jobs(self) -> int:
        if self._asked in (None, -1):
            from joblib import cpu_count  # It knows the limits of containers.

            return cpu_count()
        return self._asked

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        pool = ThreadPoolExecutor(self.jobs)
        self._exits.callback(pool.shutdown, cancel_futures=True)
        return pool

    @contextmanager
    def stage(self, description: str) -> Iterator[None]:
        """Shows work that has no steps to count."""
        for _ in self.progress([None], description, None):
            yield

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """On this machine: lazy, in order, and only a few items ahead of the reader."""
        items = iter(items)
        head = list(islice(items, 2))
        if len(head) < 2 or self.jobs == 1:
            return map(function, chain(head, items))
        function = single_threaded()(function)  # Some libraries are limited for each thread apart.
        submitted = (self._pool.submit(function, item).result for item in chain(head, items))
        return in_order(submitted, ahead=3 * self.jobs)

    def brief_map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """For milliseconds of work, which can't repay new threads. These ones outlast the context."""
        if self.jobs == 1:
            return map(function, items)
        return _standing_pool(self.jobs, os.getpid()).map(single_threaded()(function), items)

    def stream(
        self,
        work: Callable[[list[Item]], list[Result]],
        items: Iterable[Item],
        description: str,
        total: int | None = None,
        *,
        portable: bool = True,
    ) -> Iterator[Result]:
        """``work`` on batches of images, perhaps pickled and sent to other processes; a result an image.

        Work that loads a pretrained network is not ``portable``: this machine should hold just one copy.
        """
        results = chain.from_iterable(self._run_batches(work, self._batches(items, total), total, portable))
        return iter(self.progress(results, description, total))

    def _batches(self, items: Iterable[Item], total: int | None) -> Iterator[list[Item]]:
        """They shrink towards the end, so that the cores finish together even on large images."""
        items, left = iter(items), total or sys.maxsize
        while batch := list(islice(items, min(BATCH, -(-left // (2 * self.jobs))) if left > 1 else 1)):
            left -= len(batch)
            yield batch

    def _run_batches(
        self, work: Work, batches: Iterator[list], total: int | None, portable: bool
    ) -> Iterator[list]:
        return self.map(work, batches)


@cache
def _standing_pool(jobs: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(jobs)


def in_order(pending: Iterable[Callable[[], Result]], *, ahead: int) -> Iterator[Result]:
    """Taking an item from ``pending`` starts its work; calling it waits for the result."""
    pending = iter(pending)
    window = deque(islice(pending, ahead))
    while window:
        result = window.popleft()()
        window.extend(islice(pending, 1))
        yield result

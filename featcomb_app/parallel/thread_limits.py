"""Keeping the numeric libraries to one thread, while featcomb spreads its own work over the cores."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial

import cv2
from threadpoolctl import ThreadpoolController

_shared_limits, _lock, _holders = ExitStack(), threading.Lock(), 0


@contextmanager
def single_threaded() -> Iterator[None]:
    """One thread for BLAS and OpenCV. Calls may overlap in any order: the last to leave restores them."""
    global _holders
    with ExitStack() as own_limits:
        with _lock:
            if _holders == 0:
                _shared_limits.callback(cv2.setNumThreads, cv2.getNumThreads())
                cv2.setNumThreads(1)
            _holders += 1
            own_limits.callback(_leave)
            if _threaded_libraries():
                _on_passing_thread(partial(_limit_blas, _shared_limits, _on_passing_thread))
                # What is left is set for each thread apart, as MKL is, or is under this thread's control.
                _limit_blas(own_limits, lambda restore: restore())
        yield


def _leave() -> None:
    global _holders
    with _lock:
        _holders -= 1
        if _holders == 0:
            _shared_limits.close()


def _limit_blas(exits: ExitStack, run: Callable[[Callable[[], None]], None]) -> None:
    if paths := _threaded_libraries():
        limits = _blas(len(sys.modules)).select(filepath=paths).limit(limits=1)
        exits.callback(run, limits.restore_original_limits)


def _on_passing_thread(action: Callable[[], None]) -> None:
    """Once a thread has set OpenBLAS's limit, threadpoolctl ignores all others for as long as it lives."""
    thread = threading.Thread(target=action)
    thread.start()
    thread.join()


def _threaded_libraries() -> list[str]:
    return [one.filepath for one in _blas(len(sys.modules)).lib_controllers if one.num_threads != 1]


@lru_cache(maxsize=1)
def _blas(module_count: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController().select(user_api="blas")

"""Keeping the numeric libraries to one thread, while featcomb spreads its own work over the cores."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import cv2
from threadpoolctl import ThreadpoolController

_limits, _limits_lock, _limit_holders = ExitStack(), threading.Lock(), 0


@contextmanager
def single_threaded() -> Iterator[None]:
    """One thread for BLAS and OpenCV. The setting is the process's, so the last to leave restores it."""
    global _limit_holders
    with _limits_lock:
        if _limit_holders == 0:
            _limits.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        _limits.enter_context(_controller(len(sys.modules)).limit(limits=1, user_api="blas"))
        _limit_holders += 1
    try:
        yield
    finally:
        with _limits_lock:
            _limit_holders -= 1
            if _limit_holders == 0:
                _limits.close()


@lru_cache(maxsize=1)
def _controller(module_count: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()

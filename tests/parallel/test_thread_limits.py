import subprocess
import sys

import pytest

# Each case has a process of its own, since the limits and the thread that controls them are the process's.
_SETTING = """
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
import cv2, numpy
from threadpoolctl import threadpool_info, threadpool_limits
from featcomb_app.parallel.thread_limits import single_threaded
def counts():
    blas = {one["num_threads"] for one in threadpool_info() if one.get("threading_layer") == "pthreads"}
    return blas | {cv2.getNumThreads()}
with ThreadPoolExecutor(1) as passing:
    passing.submit(threadpool_limits, 3).result()
cv2.setNumThreads(3)
"""
_OVERLAPPING = """
threads = [ThreadPoolExecutor(1) for _ in range(3)]
for order in permutations(range(3)):
    for leaves_elsewhere in (0, 1):
        calls = [single_threaded() for _ in threads]
        for thread, call in zip(threads, calls):
            thread.submit(call.__enter__).result()
        for at in order:
            assert counts() == {1}
            threads[at - leaves_elsewhere].submit(calls[at].__exit__, None, None, None).result()
        assert counts() == {3}
"""
_WITHIN_THE_CALLERS_LIMIT = """
with threadpool_limits(2):
    earlier = counts()
    with single_threaded():
        assert counts() == {1}
    assert counts() == earlier
assert counts() == {3}
"""


@pytest.mark.parametrize("case", [_OVERLAPPING, _WITHIN_THE_CALLERS_LIMIT], ids=["overlapping", "within"])
def test_limits_hold_until_the_last_call_ends_and_are_then_restored(case):
    done = subprocess.run([sys.executable, "-c", _SETTING + case], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

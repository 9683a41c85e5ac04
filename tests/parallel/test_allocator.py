import os
import platform
import subprocess
import sys

import pytest

_COUNT_NEW_PAGES = """
import resource, numpy, featcomb_app.parallel.processes
from featcomb_app.parallel.allocator import keep_freed_memory
def faults():
    numpy.ones(2**20, numpy.uint8)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt
for _ in range(2):
    first, *_, last = [faults() for _ in range(100)]
    print(last - first)
    keep_freed_memory()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="concerns glibc's allocator")
def test_freed_memory_is_kept_on_request_and_not_by_importing():
    as_in_dask = os.environ | {"MALLOC_TRIM_THRESHOLD_": "65536"}
    imported, asked = subprocess.check_output(
        [sys.executable, "-c", _COUNT_NEW_PAGES], env=as_in_dask
    ).split()
    assert int(asked) < 1000 < int(imported)

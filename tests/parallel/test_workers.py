import os
import platform
import subprocess
import sys

import pytest

_COUNT_NEW_PAGES = """
import resource, numpy, featcomb_app.workers
def faults():
    numpy.ones(2**20, numpy.uint8)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt
first, *_, last = [faults() for _ in range(100)]
print(last - first)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="concerns glibc's allocator")
@pytest.mark.parametrize("setting", [{}, {"MALLOC_TRIM_THRESHOLD_": "65536"}], ids=["plain", "dask-worker"])
def test_freed_memory_is_used_again_for_the_next_image(setting):
    pages = subprocess.check_output([sys.executable, "-c", _COUNT_NEW_PAGES], env=os.environ | setting)
    assert int(pages) < 1000

"""A setting for processes that are featcomb's own. The library never makes it in a caller's."""

import ctypes
import sys
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@cache
def keep_freed_memory() -> None:
    """Returning memory to the system after every image can halve the speed.

    glibc raises these limits as far by itself, but only once it has seen large blocks, and never in a Dask
    worker.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**26)

"""Hot loops. Numba compiles each on first use; later runs load the machine code and never start Numba.

Starting Numba takes longer than all the rest of classifying an image, and its own cache can't be read
without it. In return, a loop allocates no array and raises no exception: its caller gives it room to work in.
"""

from extractors.compiled.loop import Loop as compiled

__all__ = ["compiled"]

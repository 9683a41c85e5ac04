"""Holding the features of many images, to be read back one feature at a time."""

import tempfile
from collections.abc import Iterable
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray

from featcomb_app.features.config import Features

#: A feature of all the images goes to a temporary file if it is larger than this, and all of them together
#: are four times larger.
IN_MEMORY_BYTES = 2**27


class FeatureStore:
    def __init__(self, count: int) -> None:
        self._count, self._filled = count, 0
        self._arrays: dict[str, NDArray] = {}
        self._files: dict[str, IO[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._arrays.clear()
        while self._files:
            self._files.popitem()[1].close()

    def extend(self, rows: Iterable[Features]) -> None:
        for row in rows:
            if self._filled == 0:
                self._make_places(row)
            for name, values in row.items():
                if name in self._files:  # Written through the map, a full disk would kill the process.
                    self._files[name].write(values.tobytes())
                else:
                    self._arrays[name][self._filled] = values
            self._filled += 1
        for file in self._files.values():
            file.flush()

    def _make_places(self, row: Features) -> None:
        all_fit = sum(values.nbytes for values in row.values()) * self._count <= 4 * IN_MEMORY_BYTES
        for name, values in row.items():
            shape = (self._count, *values.shape)
            if all_fit or values.nbytes * self._count <= IN_MEMORY_BYTES:
                self._arrays[name] = np.empty(shape, values.dtype)
            else:
                self._files[name] = tempfile.TemporaryFile()  # noqa: SIM115
                self._arrays[name] = np.broadcast_to(values, shape)  # It stands for the shape and type.

    def __getitem__(self, name: str) -> NDArray:
        array = self._arrays[name]
        if name not in self._files:
            return array
        # A map of its own each time, so that its pages leave memory with the caller's array.
        return np.asarray(np.memmap(self._files[name], array.dtype, "c", shape=array.shape))

"""Holding the features of many images, to be read back one feature at a time."""

import tempfile
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

import numpy as np
from numpy.typing import NDArray

from featcomb_app.features.recipe import Features

#: A feature of all the images goes to a temporary file if it is larger than this, and all of them together
#: are four times larger.
IN_MEMORY_BYTES = 2**27


class FeatureStore:
    def __init__(self, count: int) -> None:
        self._count, self._filled = count, 0
        self._arrays: dict[str, NDArray] = {}
        self._files: dict[str, tuple] = {}
        self._exits, self._reading = ExitStack(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._arrays.clear()
        self._exits.close()

    def extend(self, rows: Iterable[Features]) -> None:
        for row in rows:
            if self._filled == 0:
                self._make_places(row)
            for name, values in row.items():
                if name in self._arrays:
                    self._arrays[name][self._filled] = values
                else:
                    self._files[name][0].write(values.data)
            self._filled += 1

    def _make_places(self, row: Features) -> None:
        all_fit = sum(values.nbytes for values in row.values()) * self._count <= 4 * IN_MEMORY_BYTES
        for name, values in row.items():
            if all_fit or values.nbytes * self._count <= IN_MEMORY_BYTES:
                self._arrays[name] = np.empty((self._count, *values.shape), values.dtype)
            else:
                file = self._exits.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                self._files[name] = (file, values.shape, values.dtype)

    def __getitem__(self, name: str) -> NDArray:
        if name in self._arrays:
            return self._arrays[name]
        file, shape, dtype = self._files[name]
        array = np.empty((self._count, *shape), dtype)
        with self._reading:
            file.seek(0)
            file.readinto(array.data)
        return array

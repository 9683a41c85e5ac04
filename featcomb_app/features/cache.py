"""The feature cache: named arrays under a key, one checksummed file an entry.

A cache is only ever a saving. An entry that can't be read is a miss, and one that can't be written is
dropped, so a damaged, full, shared or read-only cache never fails a run.
"""

import hashlib
import json
import math
import os
import secrets
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
import platformdirs
from numpy.typing import NDArray

from featcomb_app.digests import source_digest

LIMIT_BYTES = 4 * 2**30
#: Each folder keeps its own share of the limit, so that making room never means listing the whole cache.
SHARDS = 16


def cache_folder() -> Path:
    return Path(os.environ.get("FEATCOMB_CACHE") or platformdirs.user_cache_dir("featcomb", appauthor=False))


class Cache:
    def __init__(self, limit: int = LIMIT_BYTES) -> None:
        self._shard_limit = limit // SHARDS
        self._room: dict[Path, int] = {}

    def get(self, key: str) -> dict[str, NDArray]:
        path = self._path(key)
        try:
            content = path.read_bytes()
        except OSError:
            return {}
        if content[:4] != _checksum(path, memoryview(content)[4:]):
            return {}
        with suppress(OSError):
            os.utime(path)  # The least recently used go first.
        offset, arrays = content.index(b"\n", 4) + 1, {}
        for name, dtype, shape in json.loads(content[4:offset]):
            arrays[name] = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes
        return arrays

    def put(self, key: str, arrays: Mapping[str, NDArray]) -> None:
        index = json.dumps([(name, array.dtype.str, array.shape) for name, array in arrays.items()])
        body = b"".join([index.encode(), b"\n", *(array.tobytes() for array in arrays.values())])
        path = self._path(key)
        temporary = path.with_name(f"{secrets.token_hex(32)}.entry")
        with suppress(OSError):
            self._make_room(path.parent, len(body) + 4)
            temporary.write_bytes(_checksum(path, body) + body)
            temporary.replace(path)

    def _path(self, key: str) -> Path:
        name = hashlib.sha256((_code_identity() + key).encode()).hexdigest()
        return cache_folder() / f"shard-{name[0]}" / f"{name}.entry"

    def _make_room(self, shard: Path, size: int) -> None:
        self._room[shard] = self._room.get(shard, 0) - size
        if self._room[shard] >= 0:
            return
        shard.mkdir(mode=0o700, parents=True, exist_ok=True)
        entries = []
        for entry in os.scandir(shard):
            with suppress(OSError):  # Another run may be making room too.
                if entry.name.endswith(".entry"):
                    entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
        margin = self._shard_limit // 8
        excess = sum(length for _, length, _ in entries) + size + margin - self._shard_limit
        for _, length, path in sorted(entries):
            if excess <= 0:
                break
            Path(path).unlink(missing_ok=True)
            excess -= length
        self._room[shard] = margin


def _checksum(path: Path, body: bytes | memoryview) -> bytes:
    return zlib.crc32(body, zlib.crc32(path.name.encode())).to_bytes(4)


@cache
def _code_identity() -> str:
    return repr([source_digest(), cv2.__version__, *map(version, ("numpy", "numba", "pillow"))])

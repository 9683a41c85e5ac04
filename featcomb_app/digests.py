"""Digests that stand for this code and for arrays."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import extractors


@cache
def source_digest() -> str:
    """Changes with any change to featcomb's code, which a version number does not promise."""
    digest = hashlib.sha256()
    for package in (Path(extractors.__file__).parent, Path(__file__).parent):
        for path in sorted(package.rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


def content_digest(settings: object, arrays: Mapping[str, NDArray]) -> str:
    """For anything that JSON can hold, with named arrays."""
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    digest = hashlib.sha256(json.dumps([settings, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).reshape(-1).data)
    return digest.hexdigest()

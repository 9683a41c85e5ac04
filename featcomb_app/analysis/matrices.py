"""Reading precomputed distances, labels and splits from .npz and .mat files."""

import logging
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.io
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.analysis.splits import Split, given_split
from featcomb_app.errors import FeatcombError

logger = logging.getLogger(__name__)

SUFFIXES = (".npz", ".mat")
#: Oxford's Flower-17 files hold no labels: the images are in class order.
FLOWER_CLASSES, FLOWER_CLASS_SIZE = 17, 80
_SPLIT_NAME = re.compile(r"(trn|train|val|tst|test)_?(\d*)", re.IGNORECASE)


@dataclass(frozen=True)
class Matrices:
    distances: dict[str, NDArray]
    labels: Indices
    classes: list[str]
    splits: list[Split]


def read_matrices(paths: Sequence[Path]) -> Matrices:
    """Every square array is a distance matrix, and a (kernels, n, n) array is several."""
    distances: dict[str, NDArray] = {}
    parts: dict[str, dict[bool, list[NDArray]]] = {}
    given = None
    for path in paths:
        for name, array in _arrays(path).items():
            if name.lower() == "labels":
                given = array.ravel()
            elif match := _SPLIT_NAME.fullmatch(name):
                # MATLAB counts from 1.
                rows = (
                    np.flatnonzero(array)
                    if array.dtype == bool
                    else array.ravel() - np.intp(path.suffix.lower() == ".mat")
                )
                parts.setdefault(match[2], {True: [], False: []})[match[1].lower() in ("tst", "test")].append(
                    rows
                )
            elif (
                array.dtype.kind in "fiu" and array.ndim in (2, 3) and array.shape[-1] == array.shape[-2] > 1
            ):
                distances |= (
                    {name: array} if array.ndim == 2 else {f"{name}{at}": one for at, one in enumerate(array)}
                )
    if not distances:
        raise FeatcombError("There is no square distance matrix in these files.")
    count = len(next(iter(distances.values())))
    for name, matrix in distances.items():
        if len(matrix) != count or not np.isfinite(matrix).all() or matrix.min() < -1e-5 * matrix.max():
            raise FeatcombError(f"{name} must be {count} x {count} finite distances, none of them negative.")
        if matrix.diagonal().mean() > matrix.mean():
            raise FeatcombError(f"{name} is largest on its diagonal, like a kernel. Give distances.")
    if given is None and count == FLOWER_CLASSES * FLOWER_CLASS_SIZE:
        logger.info(
            "There are no labels, so these are taken for Flower-17: 17 classes of 80 images, in order."
        )
        given = np.arange(count) // FLOWER_CLASS_SIZE + 1
    if given is None or len(given) != count:
        raise FeatcombError(
            f"The files need an array called labels, with one for each of the {count} images."
        )
    classes, labels = np.unique(given, return_inverse=True)
    splits = [
        given_split(_rows(sides[False], count), _rows(sides[True], count))
        for _, sides in sorted(parts.items())
    ]
    return Matrices(distances, labels, [str(name) for name in classes], splits)


def _arrays(path: Path) -> dict[str, NDArray]:
    try:
        if path.suffix.lower() == ".mat":
            found = scipy.io.loadmat(path, squeeze_me=True)
            return {name: np.asarray(array) for name, array in found.items() if not name.startswith("__")}
        with np.load(path, allow_pickle=False) as archive:
            return dict(archive)
    except (
        OSError,
        ValueError,
        TypeError,
        EOFError,
        NotImplementedError,
        zipfile.BadZipFile,
        scipy.io.matlab.MatReadError,
    ) as error:
        raise FeatcombError(f"Can't read {path} as plain arrays: {error}") from error


def _rows(parts: list[NDArray], count: int) -> Indices:
    rows = np.concatenate([np.empty(0), *parts])
    if not np.isin(rows, np.arange(count)).all():
        raise FeatcombError(
            f"A split names an image outside the {count}. Count from 0 in .npz, and from 1 in .mat."
        )
    return np.unique(rows).astype(np.intp)

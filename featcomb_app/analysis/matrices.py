"""Reading precomputed distances, labels and splits from .npz and .mat files."""

import logging
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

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
FLOWER_NAMES = {"D_colourgc", "D_shapegc", "D_texturegc", "D_hog", "D_hsv", "D_siftbdy", "D_siftint"}
_SPLIT_NAME = re.compile(r"(trn|train|val|tst|test)_?(\d*)", re.IGNORECASE)


@dataclass(frozen=True)
class Matrices:
    distances: dict[str, NDArray]
    labels: Indices
    classes: list[str]
    splits: list[Split]


class _Array(NamedTuple):
    path: Path
    name: str
    values: NDArray


def read_matrices(paths: Sequence[Path]) -> Matrices:
    """Every square array is a distance matrix, and a (kernels, n, n) array is several."""
    distinct = {path.resolve(): path for path in paths}.values()
    arrays = [_Array(path, *named) for path in distinct for named in _read_arrays(path).items()]
    distances = _distances(arrays)
    count = len(next(iter(distances.values())))
    for name, matrix in distances.items():
        if len(matrix) != count or not np.isfinite(matrix).all() or matrix.min() < -1e-5 * matrix.max():
            raise FeatcombError(f"{name} must be {count} x {count} finite distances, none of them negative.")
        if matrix.diagonal().mean() > matrix.mean():
            raise FeatcombError(f"{name} is largest on its diagonal, like a kernel. Give distances.")
    classes, labels = np.unique(_labels(arrays, count), return_inverse=True)
    return Matrices(distances, labels, [str(name) for name in classes], _splits(arrays, count))


def _distances(arrays: list[_Array]) -> dict[str, NDArray]:
    """Matrices that share a name are told apart by their files."""
    found = []
    for path, name, values in filter(_holds_distances, arrays):
        stack = {name: values} if values.ndim == 2 else {f"{name}{at}": one for at, one in enumerate(values)}
        found += [_Array(path, *named) for named in stack.items()]
    if not found:
        raise FeatcombError("There is no square distance matrix in these files.")
    choices = [(name, f"{path.stem}:{name}", f"{path}:{name}") for path, name, _ in found]
    uses = Counter(name for names in choices for name in set(names))
    distances = {}
    for names, array in zip(choices, found, strict=True):
        if not (unique := [name for name in names if uses[name] == 1]):
            raise FeatcombError(f"Two matrices in {array.path} would be called {array.name}. Rename one.")
        distances[unique[0]] = array.values
    return distances


def _holds_distances(array: _Array) -> bool:
    _, name, values = array
    is_square = values.ndim in (2, 3) and values.shape[-1] == values.shape[-2] > 1
    is_reserved = name.lower() == "labels" or _SPLIT_NAME.fullmatch(name)
    return is_square and values.dtype.kind in "fiu" and not is_reserved


def _labels(arrays: list[_Array], count: int) -> NDArray:
    given = [
        array._replace(values=array.values.ravel()) for array in arrays if array.name.lower() == "labels"
    ]
    is_oxfords = all(array.name in FLOWER_NAMES for array in filter(_holds_distances, arrays))
    if not given and is_oxfords and count == FLOWER_CLASSES * FLOWER_CLASS_SIZE:
        logger.info("These are Oxford's Flower-17 matrices: 17 classes of 80 images, in order.")
        return np.arange(count) // FLOWER_CLASS_SIZE + 1
    if not given or len(labels := _agreed(given)) != count:
        raise FeatcombError(
            f"The files need an array called labels, with one for each of the {count} images."
        )
    return labels


def _splits(arrays: list[_Array], count: int) -> list[Split]:
    """Validation images count as training images."""
    parts: dict[tuple[str, str], list[_Array]] = {}
    for array in arrays:
        if match := _SPLIT_NAME.fullmatch(array.name):
            role = {"trn": "train", "tst": "test"}.get(match[1].lower(), match[1].lower())
            parts.setdefault((match[2], role), []).append(array._replace(values=_rows(array, count)))

    def rows(number: str, role: str) -> Indices:
        return _agreed(parts[number, role]) if (number, role) in parts else np.empty(0, np.intp)

    return [
        given_split(np.union1d(rows(number, "train"), rows(number, "val")), rows(number, "test"))
        for number in sorted({number for number, _ in parts}, key=lambda number: (len(number), number))
    ]


def _rows(array: _Array, count: int) -> Indices:
    """From image numbers, or from a mask. MATLAB's logical masks arrive as zeros and ones."""
    values = array.values.ravel()
    if values.dtype.kind not in "bfiu" or (values.dtype == bool and len(values) != count):
        raise FeatcombError(f"{array.name} in {array.path} must be image numbers, or a mask of all {count}.")
    if len(values) == count and np.isin(values, (0, 1)).all():
        return np.flatnonzero(values)
    rows = values.astype(np.float64) - _is_matlab(array.path)
    if not np.isin(rows, np.arange(count)).all():
        raise FeatcombError(
            f"A split names an image outside the {count}. Count from 0 in .npz, and from 1 in .mat."
        )
    return np.unique(rows).astype(np.intp)


def _agreed(copies: list[_Array]) -> NDArray:
    first, *others = copies
    for other in others:
        if not np.array_equal(first.values, other.values):
            raise FeatcombError(
                f"{first.name} in {first.path} and {other.name} in {other.path} differ. Keep one of them."
            )
    return first.values


def _is_matlab(path: Path) -> bool:
    return path.suffix.lower() == ".mat"


def _read_arrays(path: Path) -> dict[str, NDArray]:
    try:
        if _is_matlab(path):
            found = scipy.io.loadmat(path, squeeze_me=True)
            return {name: np.asarray(array) for name, array in found.items() if not name.startswith("__")}
        with np.load(path, allow_pickle=False) as archive:
            return {name: np.asarray(array) for name, array in archive.items()}
    except (
        OSError,
        ValueError,
        TypeError,
        EOFError,
        IndexError,
        NotImplementedError,
        zipfile.BadZipFile,
        zlib.error,
        scipy.io.matlab.MatReadError,
    ) as error:
        raise FeatcombError(f"Can't read {path} as plain arrays: {error}") from error

"""A model's file: a zip of ``model.json`` and raw arrays. Nothing in it is ever executed."""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from featcomb_app.digests import content_digest
from featcomb_app.errors import FeatcombError
from featcomb_app.files import check_writable, replacing
from featcomb_app.model.contents import Model
from featcomb_app.model.layout import assemble, take_apart
from featcomb_app.model.migration import MIGRATIONS
from featcomb_app.model.validation import check_model

FORMAT = "featcomb-model"
VERSION = 3
MANIFEST = "model.json"
MOST_MANIFEST_BYTES = 2**26
MOST_ARRAY_BYTES = 2**32
#: Deflate can't shrink data further than this.
_BEST_COMPRESSION = 1032
#: A zip names its first member after a header of 30 bytes.
_FIRST_NAME_END = 30 + len(MANIFEST)


@dataclass(frozen=True)
class _Layout:
    dtype: Literal["<f4", "|u1", "|i1"]
    shape: Annotated[
        list[Annotated[int, msgspec.Meta(ge=0, le=MOST_ARRAY_BYTES)]], msgspec.Meta(max_length=4)
    ]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


def model_digest(model: Model) -> str:
    return content_digest(*take_apart(model))


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    path = Path(path)
    check_replaceable(path)
    home = path.parent.resolve()
    settings, arrays = take_apart(_with_networks_at(model, lambda folder: _relative(folder, home)))
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "digest": content_digest(settings, arrays),
        "settings": settings,
        "arrays": {
            name: {"dtype": arrays[name].dtype.str, "shape": arrays[name].shape} for name in sorted(arrays)
        },
    }
    # A ZipInfo has a fixed date, so that the same model is the same bytes.
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        text = json.dumps(manifest, allow_nan=False)
        archive.writestr(zipfile.ZipInfo(MANIFEST), text, zipfile.ZIP_DEFLATED)
        for number, name in enumerate(sorted(arrays)):
            # Only histograms shrink by enough to be worth the time.
            is_histogram = arrays[name].dtype == np.uint8 and name != "fingerprints"
            method = zipfile.ZIP_DEFLATED if is_histogram else zipfile.ZIP_STORED
            archive.writestr(
                zipfile.ZipInfo(f"{number}.bin"), arrays[name].tobytes(), method, compresslevel=1
            )


def read_model(path: str | os.PathLike[str]) -> Model:
    path = Path(path)
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises where access is denied.
        raise FeatcombError(f"{path} is not a file. Give a model that featcomb train saved.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive, path)
            layouts = msgspec.convert(manifest["arrays"], dict[str, _Layout])
            claimed = sum(layout.size for layout in layouts.values())
            if claimed > min(MOST_ARRAY_BYTES, _BEST_COMPRESSION * path.stat().st_size):
                raise ValueError(f"its arrays claim {claimed} bytes")
            arrays = {
                name: _read_array(archive, number, layouts[name])
                for number, name in enumerate(sorted(layouts))
            }
        if content_digest(manifest["settings"], arrays) != manifest["digest"]:
            raise ValueError("its contents do not match its checksum")
        settings, home = manifest["settings"], path.parent.resolve()
        for version in range(manifest["version"], VERSION):
            settings, arrays = MIGRATIONS[version](settings, arrays)
        model = _with_networks_at(assemble(settings, arrays), lambda folder: os.path.normpath(home / folder))
        check_model(model)
    except _NewerFormatError:
        raise
    except PermissionError as error:
        raise FeatcombError(f"Can't read {path}: {error.strerror}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
        LookupError,
        ValueError,
        TypeError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise FeatcombError(f"{path} is not a featcomb model, or is damaged: {cause}.") from error
    return model


class _NewerFormatError(FeatcombError):
    pass


def check_replaceable(path: Path) -> None:
    """A model may take the place of an earlier model, whole or not, but of no other file."""
    check_writable(path)
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if MANIFEST.encode() not in file.read(_FIRST_NAME_END):
                raise FeatcombError(f"{path} exists and is not a featcomb model. Choose another name.")


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> dict:
    if MANIFEST not in archive.namelist():
        raise KeyError(MANIFEST)
    if any(
        entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in archive.infolist()
    ):
        raise ValueError("it is compressed in an unknown way")
    with archive.open(MANIFEST) as file:
        manifest = json.loads(file.read(MOST_MANIFEST_BYTES))
    if manifest["format"] != FORMAT:
        raise ValueError("it is of another kind")
    if manifest["version"] > VERSION:
        raise _NewerFormatError(
            f"{path} is in a newer model format ({manifest['version']}). Upgrade featcomb to open it."
        )
    if manifest["version"] not in range(1, VERSION + 1):
        raise ValueError("its format version is unknown")
    return manifest


def _read_array(archive: zipfile.ZipFile, number: int, layout: _Layout) -> NDArray:
    if archive.getinfo(f"{number}.bin").file_size != layout.size:
        raise ValueError("an array is not of the size that it claims")
    with archive.open(f"{number}.bin") as file:
        return np.frombuffer(file.read(layout.size), layout.dtype).reshape(layout.shape).copy()


def _with_networks_at(model: Model, relocate: Callable[[str], str]) -> Model:
    """A file gives a network's folder relative to its own."""
    networks = {
        name: weights if weights.revision else replace(weights, location=relocate(weights.location))
        for name, weights in model.config.networks.items()
    }
    return replace(model, config=replace(model.config, networks=networks))


def _relative(folder: str, home: Path) -> str:
    try:
        return Path(os.path.relpath(folder, home)).as_posix()
    except ValueError as error:
        raise FeatcombError(f"Save the model on the same drive as its network, {folder}.") from error

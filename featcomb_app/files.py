"""Files that are replaced whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from featcomb_app.errors import FeatcombError


def check_writable(path: Path) -> None:
    """Make the folders above `path`, and fail now if a file could not be put there later."""
    with explaining_write_errors(path):
        if path.is_dir():
            raise FeatcombError(f"{path} is a folder. Give the name of a file to write.")
        if path.exists() and not path.is_file():
            raise FeatcombError(f"{path} is not an ordinary file. Give the name of a file to write.")
        if path.exists() and not os.access(path, os.W_OK):
            raise FeatcombError(f"{path} is read-only. Make it writable, or choose another name.")
        check_writable_folder(path.parent)


def check_writable_folder(folder: Path) -> None:
    with explaining_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once the block has ended without an error."""
    check_writable(path)
    # Not from tempfile, whose files only their owner may read.
    temporary = path.with_name(f".featcomb-{secrets.token_hex(8)}.tmp")
    with explaining_write_errors(path):
        try:
            with temporary.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def explaining_write_errors(
    path: Path, advice: str = "Mend that, or choose another place."
) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "a file has the name of a folder that is needed" if type(error) is FileExistsError else None
        raise FeatcombError(f"Can't write to {path}: {cause or error.strerror or error}. {advice}") from error

"""Routes to files, and files that have one writer and are replaced whole or not at all."""

import filecmp
import os
import secrets
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from featcomb_app.errors import FeatcombError

Version = tuple[int, int, int]


def absolute(path: Path) -> Path:
    """Without ``..``, and with its links left as they are."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.


def relative_path(path: str | os.PathLike[str], folder: Path) -> str:
    """The POSIX route from `folder` to a file or a folder."""
    target = absolute(Path(path))
    if not target.is_relative_to(start := absolute(folder)):  # ".." leads up from where a link ends.
        target, start = real(target.parent) / target.name, real(folder)
    try:
        return Path(os.path.relpath(target, start)).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return target.as_posix()


def file_identity(path: Path) -> Hashable:
    """The same for any route to a file, also where names are not case-sensitive."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return absolute(path)
    return (status.st_dev, status.st_ino) if status.st_ino else real(path)


def version_of(path: Path) -> Version | None:
    """It changes when the file is written to or replaced."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def same_content(first: Path, second: Path) -> bool:
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:
        return False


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
        trial = temporary_name(folder)
        trial.touch(exist_ok=False)
        trial.unlink()


def temporary_name(folder: Path) -> Path:
    """Not from tempfile, whose files only their owner may read, and which retries a refusal on Windows."""
    return folder / f".featcomb-{secrets.token_hex(8)}.tmp"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Be the only writer of `path`. The system ends the lock with its process, so a dead one blocks none."""
    from filelock import FileLock, Timeout

    check_writable(path)
    lock_file = path.with_name(f".{path.name}.lock")
    lock = FileLock(lock_file, blocking=False)
    with explaining_write_errors(path):
        try:
            lock.acquire()
        except Timeout:
            raise FeatcombError(
                f"Another run is writing {path}. Wait for it to end, or choose another name."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses while it is held. Elsewhere, only the holder may safely.
            lock_file.unlink()
        lock.release()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once the block has ended without an error."""
    check_writable(path)
    temporary = temporary_name(path.parent)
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

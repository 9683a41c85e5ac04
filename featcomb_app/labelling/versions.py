"""Telling that a file has changed."""

from pathlib import Path

Version = tuple[int, int, int]


def version_of(path: Path) -> Version | None:
    """It changes when the file is written to or replaced."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns

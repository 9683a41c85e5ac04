"""A label file in the making: OUT.partial, and beside it a record of the run that may continue it."""

import json
import os
from pathlib import Path
from typing import BinaryIO

from featcomb_app.errors import FeatcombError
from featcomb_app.files import check_writable, explaining_write_errors, replacing

_ADVICE = "Mend that, then run again with --resume."


class PartialFile:
    """Making one checks that the run may go ahead, and changes no file."""

    def __init__(self, out: Path, run: dict[str, str], *, resume: bool, overwrite: bool) -> None:
        check_writable(out)
        self.out = out
        self.path = out.with_name(out.name + ".partial")
        self._record_path = out.with_name(out.name + ".partial.run")
        self._run = run
        check_writable(self.path)
        self.is_resumed = resume and self.path.exists()

        if self.is_resumed:
            self._replaceable = self._check_record()
            self._check_out_is_unchanged()
            return
        if self.path.exists() and not overwrite:
            raise FeatcombError(
                f"{self.path} is left from an unfinished run. Finish it with --resume, "
                "or start again with --overwrite."
            )
        if out.exists() and not overwrite:
            state = "is finished, with nothing to resume," if resume else "exists"
            raise FeatcombError(
                f"{out} {state} and may hold corrections. "
                "Choose another name, or replace it with --overwrite."
            )
        self._replaceable = self._version_of_out()

    def open(self, kept_bytes: int) -> BinaryIO:
        """Open for `append`, dropping whatever follows the first `kept_bytes`."""
        with explaining_write_errors(self.path):
            if self.is_resumed:
                os.truncate(self.path, kept_bytes)
            else:
                self.path.unlink(missing_ok=True)  # First, so old rows never stand beside the new record.
                with replacing(self._record_path) as record:
                    record.write(json.dumps({"run": self._run, "replaces": self._replaceable}).encode())
            return self.path.open("ab", buffering=0)

    def append(self, file: BinaryIO, content: bytes) -> None:
        try:
            while content:  # A disk that is filling up takes only a part.
                content = content[file.write(content) :]
        except OSError as error:
            raise FeatcombError(f"Can't write to {self.path}: {error.strerror}. {_ADVICE}") from error

    def finish(self) -> None:
        self._check_out_is_unchanged()
        with explaining_write_errors(self.out, _ADVICE):
            with self.path.open("ab") as file:
                os.fsync(file.fileno())
            self.path.replace(self.out)
            self._record_path.unlink(missing_ok=True)

    def discard(self) -> None:
        self.path.unlink()
        self._record_path.unlink(missing_ok=True)

    def _check_record(self) -> list[int] | None:
        """Returns the version of OUT that the run was allowed to replace."""
        try:
            record = json.loads(self._record_path.read_bytes())
            differing = [key for key, value in self._run.items() if record["run"][key] != value]
            replaceable = record["replaces"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise FeatcombError(
                f"Can't resume: {self._record_path} is missing or damaged. Start again with --overwrite."
            ) from error
        if differing:
            raise FeatcombError(
                f"Can't resume: {self.path} was begun with a different {differing[0]}. "
                "Use the same as before, or start again with --overwrite."
            )
        return replaceable

    def _check_out_is_unchanged(self) -> None:
        if self._version_of_out() not in (None, self._replaceable):
            raise FeatcombError(
                f"{self.out} has changed since this run began, and may hold corrections. "
                "Move it away, then run again with --resume."
            )

    def _version_of_out(self) -> list[int] | None:
        if not self.out.exists():
            return None
        status = self.out.stat()
        return [status.st_size, status.st_mtime_ns]

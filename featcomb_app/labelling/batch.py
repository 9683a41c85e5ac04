"""A batch run. It writes OUT.partial, which can be resumed, and which becomes OUT once it is whole."""

import json
import logging
import os
from collections.abc import Generator, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from featcomb_app.errors import FeatcombError
from featcomb_app.files import check_writable, explaining_write_errors, real, replacing, version_of
from featcomb_app.labelling.job import Job
from featcomb_app.tasks.prediction import Prediction

logger = logging.getLogger(__name__)

_ADVICE = "Mend that, then run again with --resume."


class Batch:
    drift_window: int | None = None
    _file: BinaryIO

    def __init__(self, job: Job, *, resume: bool = False) -> None:
        if resume and job.overwrite:
            raise FeatcombError("Give either --resume or --overwrite, not both.")
        self.job, self._resume, self._header, paths = job, resume, job.format.header, job.images()
        if (first := next(paths, None)) is None:
            raise FeatcombError(f"No images in {job.folder} or the folders inside it.")
        self._paths: Iterator[Path] = chain([first], paths)
        self._partial = job.out.with_name(job.out.name + ".partial")
        #: Only a run of the same settings may resume, so they are kept beside the partial file.
        self._record = job.out.with_name(job.out.name + ".partial.run")
        self._settings = {
            "model or options": job.identity,
            "folder": job.route_to(job.folder),
            "--sort-into": str(real(job.sort_into)) if job.sort_into else "",
            "--maps": job.route_to(job.maps) if job.maps else "",
            "--link": str(job.link),
        }
        self._kept_bytes = 0

    def check(self) -> None:
        out, overwrite = self.job.out, self.job.overwrite
        check_writable(self._partial)
        self._is_resumed = self._resume and self._partial.exists()
        #: The version of OUT that the run is allowed to replace.
        self._replaceable = self._check_record() if self._is_resumed else self._version_of_out()
        if self._is_resumed:
            self._check_out_is_unchanged()
        elif self._partial.exists() and not overwrite:
            raise FeatcombError(
                f"{self._partial} is left from an unfinished run. Finish it with --resume, "
                "or start again with --overwrite."
            )
        elif out.exists() and not overwrite:
            state = "is finished, with nothing to resume," if self._resume else "exists"
            raise FeatcombError(
                f"{out} {state} and may hold corrections. Choose another name, or give --overwrite."
            )

    def predictions(self) -> Generator[tuple[Prediction, bool], None, None]:
        any_readable = False
        for prediction in self._earlier_rows() if self._is_resumed else ():
            any_readable |= prediction.status != "error"
            yield prediction, False
        with self._open() as self._file:
            if self._kept_bytes == 0:
                self.append(self._header)
            for prediction in self.job.predict(self._paths):
                any_readable |= prediction.status != "error"
                yield prediction, True
        if not any_readable:
            self._partial.unlink()
            self._record.unlink(missing_ok=True)
            raise FeatcombError(
                f"None of the images in {self.job.folder} could be read, so {self.job.out} was not written."
            )
        self._check_out_is_unchanged()
        with explaining_write_errors(self.job.out, _ADVICE):
            with self._partial.open("ab") as file:
                os.fsync(file.fileno())
            self._partial.replace(self.job.out)
            self._record.unlink(missing_ok=True)

    def append(self, row: bytes) -> None:
        with explaining_write_errors(self._partial, _ADVICE):
            while row:  # A disk that is filling up takes only a part.
                row = row[self._file.write(row) :]

    def _earlier_rows(self) -> Iterator[Prediction]:
        """As long as each is whole, and is the very row that its image would have in this place."""
        job, count = self.job, 0
        with self._partial.open("rb") as file:
            if file.read(len(self._header)) != self._header:
                return
            for path in self._paths:
                try:
                    row, prediction = job.format.read(file, str(path))
                except ValueError:
                    row = b""
                if not row or row != job.format.encode(job.row_path(path), prediction):
                    self._paths = chain([path], self._paths)
                    break
                self._kept_bytes, count = file.tell(), count + 1
                yield prediction
        logger.info("Resuming after %d row(s) of %s.", count, self._partial)

    def _open(self) -> BinaryIO:
        with explaining_write_errors(self._partial):
            if self._is_resumed:
                os.truncate(self._partial, self._kept_bytes)
            else:
                self._partial.unlink(missing_ok=True)  # First, so old rows never stand beside the new record.
                with replacing(self._record) as record:
                    record.write(json.dumps({"run": self._settings, "replaces": self._replaceable}).encode())
            return self._partial.open("ab", buffering=0)

    def _check_record(self) -> list[int] | None:
        try:
            record = json.loads(self._record.read_bytes())
            differing = [key for key, value in self._settings.items() if record["run"][key] != value]
            replaceable = record["replaces"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise FeatcombError(
                f"Can't resume: {self._record} is missing or damaged. Start again with --overwrite."
            ) from error
        if differing:
            raise FeatcombError(
                f"Can't resume: {self._partial} was begun with a different {differing[0]}. "
                "Use the same as before, or start again with --overwrite."
            )
        return replaceable

    def _check_out_is_unchanged(self) -> None:
        if self._version_of_out() not in (None, self._replaceable):
            raise FeatcombError(
                f"{self.job.out} has changed since this run began, and may hold corrections. "
                "Move it away, then run again with --resume."
            )

    def _version_of_out(self) -> list[int] | None:
        """Its size and time, which a copy of the folder keeps."""
        version = version_of(self.job.out)
        return list(version[1:]) if version else None

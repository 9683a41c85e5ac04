"""Labelling files as they arrive in a folder. The label file is itself the record of what is done."""

import codecs
import io
import logging
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

from featcomb_app.datasets.label_rows import LabelFormat
from featcomb_app.datasets.tables import Row, read_table
from featcomb_app.errors import FeatcombError
from featcomb_app.files import Version, explaining_write_errors, replacing, version_of
from featcomb_app.labelling.job import Job
from featcomb_app.tasks.labels import escape_undecodable
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.text import listed

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.3
#: A file is read once it has not changed for this long.
QUIET_SECONDS = 1.0
#: If it then can't be read, its writer may only have paused. So its error row waits until now.
PATIENCE_SECONDS = 20.0
#: Programs write under such a name, and rename the file when it is whole.
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".temp", "~")


@dataclass
class _Arrival:
    path: Path
    version: Version | None
    since: float
    failure: Prediction | None = None


class Watch:
    """Adds a row to the label file for each image that it lacks. This never ends."""

    drift_window: int | None = 100

    def __init__(self, job: Job) -> None:
        next(job.images(), None)  # A wrong folder is named before anything is written.
        self.job, self._header = job, job.format.header
        #: Holds the identity of the model that wrote the last rows.
        self._record = job.out.with_name(f".{job.out.name}.run")
        self._statuses: dict[str, str] = {}

    def check(self) -> None:
        """A retrained model may go on with the file, but not a model of other classes."""
        job, rows = self.job, [] if self.job.overwrite else _rows_in(self.job.out, self.job.format)
        self._statuses = {row.cells["path"]: row.cells["status"] for row in rows}
        answers = (row.cells["predicted"] for row in rows if row.cells["predicted"] and job.classes)
        names = {name for answer in answers for name in job.task.split(answer)}
        if names and names.isdisjoint(job.classes):
            raise FeatcombError(
                f"{job.out} was begun with a different model, which gave {listed(sorted(names))}. "
                "Use the same as before, choose another name, or start again with --overwrite."
            )
        if rows and self._record.exists() and self._record.read_bytes() != job.identity.encode():
            logger.warning(
                "The %d row(s) in %s are from a different model or options, and stay as they are. "
                "To label their images again, use --overwrite.",
                *(len(rows), job.out),
            )

    def predictions(self) -> Generator[tuple[Prediction, bool], None, None]:
        job, statuses, arrivals = self.job, self._statuses, dict[str, _Arrival]()
        with replacing(self._record) as file:
            file.write(job.identity.encode())
        if not statuses:
            with replacing(job.out) as file:
                file.write(self._header)
        logger.info(
            "Watching %s, with %d row(s) in %s so far. Ctrl-C stops.", job.folder, len(statuses), job.out
        )
        while True:
            began = time.monotonic()
            waiting = {name: path for name, path in self._images() if statuses.get(name, "error") == "error"}
            arrivals = {name: _noted(path, arrivals.get(name)) for name, path in waiting.items()}
            listing_seconds = time.monotonic() - began
            quiet = {
                name: one
                for name, one in arrivals.items()
                if not one.failure and began - one.since >= QUIET_SECONDS
            }
            answers = job.predict([one.path for one in quiet.values()]) if quiet else ()
            for (name, one), prediction in zip(quiet.items(), answers, strict=True):
                if version_of(one.path) != one.version:
                    continue
                if prediction.status == "error":
                    one.failure = prediction
                else:
                    statuses[name] = prediction.status
                    yield prediction, True
            for name, one in arrivals.items():
                if one.failure and name not in statuses and began - one.since >= PATIENCE_SECONDS:
                    statuses[name] = "error"
                    yield one.failure, True
            # Listing a large folder must not take the whole core.
            time.sleep(max(POLL_SECONDS, 3 * listing_seconds))

    def append(self, row: bytes) -> None:
        with explaining_write_errors(self.job.out), self.job.out.open("ab") as file:
            file.write(row if file.tell() else self._header + row)  # The file may have been moved away.

    def _images(self) -> Iterator[tuple[str, Path]]:
        """Under the paths that their rows give them."""
        try:
            for path in self.job.images():
                if not path.name.lower().endswith(_UNFINISHED):
                    yield escape_undecodable(self.job.row_path(path)), path
        except FeatcombError as error:  # A share may be away for a while.
            logger.warning("%s Still watching.", error)


def _noted(path: Path, earlier: _Arrival | None) -> _Arrival:
    version = version_of(path)
    return earlier if earlier and earlier.version == version else _Arrival(path, version, time.monotonic())


def _rows_in(out: Path, file_format: LabelFormat) -> list[Row]:
    """A last row that a crash cut short is dropped."""
    content = out.read_bytes() if out.exists() else b""
    header = file_format.header.decode("utf-8-sig").strip().encode()
    if not content.strip():
        return []
    starts = (header + b"\r", header + b"\n") if header else b'{"path":'
    if not content.removeprefix(codecs.BOM_UTF8).startswith(starts):
        raise FeatcombError(
            f"{out} is not a label file with this model's columns, so no rows can be added to it. "
            "Choose another name, or replace it with --overwrite."
        )
    if last := content[content.rfind(b"\n") + 1 :]:
        with explaining_write_errors(out), out.open("ab") as file:
            try:
                file_format.read(io.BytesIO(last), "")
                file.write(b"\n")
            except ValueError:
                content = content[: file.truncate(len(content) - len(last))]
    if len(content.strip().splitlines()) <= bool(header):
        return []
    return read_table(out, None).rows

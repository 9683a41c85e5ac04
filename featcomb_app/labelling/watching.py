"""Labelling files as they arrive in a folder. The label file is itself the record of what is done."""

import io
import logging
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from featcomb_app.datasets.examples import escape_undecodable
from featcomb_app.datasets.find import find_images
from featcomb_app.datasets.tables import read_table
from featcomb_app.errors import FeatcombError
from featcomb_app.files import explaining_write_errors, locked, real, relative_path, replacing
from featcomb_app.labelling.label_file import LabelFormat, label_format
from featcomb_app.labelling.sorting import Sorter
from featcomb_app.labelling.versions import Version, version_of
from featcomb_app.model.prediction import Prediction
from featcomb_app.model.predictor import Predictor, Request
from featcomb_app.parallel.workers import Workers

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.3
#: A file is read once it has not changed for this long.
QUIET_SECONDS = 1.0
#: If it then can't be read, its writer may only have paused. So its error row waits until now.
PATIENCE_SECONDS = 20.0
MOST_AT_ONCE = 512
#: Programs write under such a name, and rename the file when it is whole.
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".temp", "~")


@dataclass
class _Arrival:
    path: Path
    version: Version | None
    since: float
    failure: Prediction | None = None


def watch_folder(
    predictor: Predictor,
    folder: Path,
    out: Path,
    *,
    request: Request,
    workers: Workers,
    overwrite: bool = False,
    sort_into: Path | None = None,
    link: bool = False,
) -> Iterator[Prediction]:
    """Add a row to ``out`` for each image that it lacks, and yield its prediction. This never ends."""
    task, maps = predictor.summary.task, request.maps
    file_format = label_format(out, [one for one in predictor.extra_columns if maps or one != "map"], task)
    outputs = [Path(one) for one in (sort_into, maps) if one]
    if any(real(one) == real(folder) for one in outputs) or (sort_into and task == "number"):
        raise FeatcombError("--sort-into needs classes, and like --maps a folder other than the watched one.")
    outputs = [one for one in outputs if not real(folder).is_relative_to(real(one))]
    prefix = f"{relative_path(real(folder), real(out.parent)).removesuffix('/')}/".removeprefix("./")
    next(find_images(folder), None)  # A wrong folder is named before anything is written.
    with locked(out):
        sorter = Sorter(sort_into, link=link, task=task) if sort_into else None
        statuses = {} if overwrite else _statuses_in(out, file_format)
        if not statuses:
            with replacing(out) as file:
                file.write(file_format.header)
        logger.info("Watching %s, with %d row(s) in %s so far. Ctrl-C stops.", folder, len(statuses), out)
        arrivals: dict[str, _Arrival] = {}

        def write(name: str, prediction: Prediction) -> None:
            if sorter:  # Before the row, so that every row has been sorted.
                sorter.place(prediction, arrivals[name].path.relative_to(folder).as_posix())
            with explaining_write_errors(out), out.open("ab") as file:  # It may have been moved away.
                file.write(
                    (b"" if file.tell() else file_format.header) + file_format.encode(name, prediction)
                )
            statuses[name] = prediction.status

        while True:
            began = time.monotonic()
            named = _named(folder, outputs, prefix)
            waiting = {name: path for name, path in named if statuses.get(name, "error") == "error"}
            arrivals = {name: _noted(path, arrivals.get(name)) for name, path in waiting.items()}
            now = time.monotonic()
            quiet = [
                name
                for name, one in arrivals.items()
                if not one.failure and began - one.since >= QUIET_SECONDS
            ]
            for start in range(0, len(quiet), MOST_AT_ONCE):
                names = quiet[start : start + MOST_AT_ONCE]
                answers = predictor.stream(
                    [arrivals[name].path for name in names], request, workers, root=folder
                )
                for name, prediction in zip(names, answers, strict=True):
                    if version_of(arrivals[name].path) != arrivals[name].version:
                        continue
                    if prediction.status == "error":
                        arrivals[name].failure = prediction
                    else:
                        write(name, prediction)
                        yield prediction
            for name, one in arrivals.items():
                if one.failure and name not in statuses and began - one.since >= PATIENCE_SECONDS:
                    logger.warning("Skipped %s: %s", one.path, one.failure.note)
                    write(name, one.failure)
                    yield one.failure
            time.sleep(max(POLL_SECONDS, 3 * (now - began)))  # Listing a large folder must not take the core.


def _noted(path: Path, earlier: _Arrival | None) -> _Arrival:
    version = version_of(path)
    return earlier if earlier and earlier.version == version else _Arrival(path, version, time.monotonic())


def _named(folder: Path, outputs: list[Path], prefix: str) -> Iterator[tuple[str, Path]]:
    """The images, under the paths that their rows give them."""
    start = len(str(folder / "_")) - 1
    try:
        for path in find_images(folder, exclude=outputs):
            if not path.name.lower().endswith(_UNFINISHED):
                yield escape_undecodable(prefix + str(path)[start:].replace(os.sep, "/")), path
    except FeatcombError as error:  # A share may be away for a while.
        logger.warning("%s Still watching.", error)


def _statuses_in(out: Path, file_format: LabelFormat) -> dict[str, str]:
    """By path. A last row that a crash cut short is dropped."""
    content = out.read_bytes() if out.exists() else b""
    header = file_format.header.decode("utf-8-sig").strip().encode()
    if not content.strip():
        return {}
    if not content.removeprefix(b"\xef\xbb\xbf").startswith(
        (header + b"\r", header + b"\n") if header else b'{"path":'
    ):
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
        return {}
    return {row.cells["path"]: row.cells["status"] for row in read_table(out, None).rows}

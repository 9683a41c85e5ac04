"""Predictions to the rows of a label file, in a run that can be broken off and resumed."""

import itertools
import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from featcomb_app.datasets.find import find_images
from featcomb_app.errors import FeatcombError
from featcomb_app.files import locked, real, relative_path
from featcomb_app.labelling.label_file import LabelFormat, label_format
from featcomb_app.labelling.partial import PartialFile
from featcomb_app.labelling.sorting import Sorter
from featcomb_app.model.prediction import Prediction
from featcomb_app.presets import Task

logger = logging.getLogger(__name__)


def write_labels(
    predict: Callable[[Iterable[Path]], Iterator[Prediction]],
    folder: Path,
    out: Path,
    *,
    run_identity: str,
    task: Task = "classes",
    extra_columns: Sequence[str] = (),
    maps: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    sort_into: Path | None = None,
    link: bool = False,
) -> Generator[Prediction, None, None]:
    """Yield the prediction of every row, those of a resumed run included. `out` appears after the last.

    `predict` is lazy, and gives one prediction a path, in order. `run_identity` stands for the model and
    its options: a run is resumed only under the same one.
    """
    file_format = label_format(out, extra_columns, task)
    if sort_into and task == "number":
        raise FeatcombError(
            "--sort-into needs classes, and this model gives numbers. Sort the label file instead."
        )
    for option, written in (("--sort-into", sort_into), ("--maps", maps)):
        if written and real(written) == real(folder):
            raise FeatcombError(
                f"{option} is the folder being labelled. Name another, or a new one inside it."
            )

    outputs = [
        written for written in (sort_into, maps) if written and not real(folder).is_relative_to(real(written))
    ]
    paths = find_images(folder, exclude=outputs)
    if (first_path := next(paths, None)) is None:
        raise FeatcombError(f"No images in {folder} or the folders inside it.")
    paths = itertools.chain([first_path], paths)

    prefix = _route(out.parent, folder)
    run = {
        "model or options": run_identity,
        "folder": prefix,
        "--sort-into": str(real(sort_into)) if sort_into else "",
        "--maps": _route(out.parent, maps) if maps else "",
        "--link": str(link),
    }
    with locked(out):
        partial = PartialFile(out, run, resume=resume, overwrite=overwrite)
        sorter = Sorter(sort_into, link=link, task=task) if sort_into else None
        yield from _rows(predict, paths, folder, prefix, file_format, partial, sorter)


def _rows(
    predict: Callable[[Iterable[Path]], Iterator[Prediction]],
    paths: Iterator[Path],
    folder: Path,
    prefix: str,
    file_format: LabelFormat,
    partial: PartialFile,
    sorter: Sorter | None,
) -> Generator[Prediction, None, None]:
    # Slicing strings, as Path.relative_to would cost more than all the rest of a row.
    folder_length = len(str(folder / "_")) - 1

    def within_folder(path: str) -> str:
        return path[folder_length:].replace(os.sep, "/")

    any_readable, kept_bytes = False, 0
    if partial.is_resumed:
        with partial.path.open("rb") as earlier:
            if earlier.read(len(file_format.header)) == file_format.header:
                kept_bytes, kept_rows = earlier.tell(), 0
                for path in paths:
                    name = prefix + within_folder(str(path))
                    if (prediction := _earlier_row(earlier, file_format, path, name)) is None:
                        paths = itertools.chain([path], paths)
                        break
                    kept_bytes, kept_rows = earlier.tell(), kept_rows + 1
                    any_readable = any_readable or prediction.status != "error"
                    yield prediction
                logger.info("Resuming after %d row(s) of %s.", kept_rows, partial.path)

    with partial.open(kept_bytes) as file:
        if kept_bytes == 0:
            partial.append(file, file_format.header)
        for prediction in predict(paths):
            within = within_folder(prediction.path)
            if sorter:  # Before the row, so that every row kept on resuming has been sorted.
                sorter.place(prediction, within)
            partial.append(file, file_format.encode(prefix + within, prediction))
            any_readable = any_readable or prediction.status != "error"
            yield prediction

    if not any_readable:
        partial.discard()
        raise FeatcombError(
            f"None of the images in {folder} could be read, so {partial.out} was not written."
        )
    partial.finish()


def _route(start: Path, folder: Path) -> str:
    """What goes before a path within the folder, for it to resolve from `start`."""
    route = relative_path(real(folder), real(start))
    return "" if route == "." else route.removesuffix("/") + "/"


def _earlier_row(file: BinaryIO, file_format: LabelFormat, path: Path, name: str) -> Prediction | None:
    """The next row, if it is whole and is the very row that this image would have in this place."""
    try:
        row, prediction = file_format.read(file, str(path))
    except ValueError:
        return None
    return prediction if file_format.encode(name, prediction) == row else None

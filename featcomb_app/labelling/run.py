"""Labelling a folder into a file, in a run that can be broken off and resumed."""

import itertools
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from featcomb_app.datasets.find import find_images
from featcomb_app.errors import FeatcombError
from featcomb_app.labelling.label_file import LabelFormat, label_format
from featcomb_app.labelling.partial import PartialFile
from featcomb_app.labelling.sorting import Sorter
from featcomb_app.model.prediction import Prediction

logger = logging.getLogger(__name__)


def label_folder(
    predict: Callable[[Iterable[Path]], Iterator[Prediction]],
    folder: Path,
    out: Path,
    *,
    run_identity: str,
    resume: bool = False,
    overwrite: bool = False,
    sort_into: Path | None = None,
    link: bool = False,
) -> Iterator[Prediction]:
    """Yield the prediction of every row, those of a resumed run included. `out` appears after the last.

    `predict` is lazy, and gives one prediction a path, in order. `run_identity` stands for the model and
    its options: a run is resumed only under the same one.
    """
    file_format = label_format(out)
    real_folder = os.path.realpath(folder)
    real_sort_into = os.path.realpath(sort_into) if sort_into else ""
    if real_sort_into == real_folder:
        raise FeatcombError("--sort-into is the folder being labelled. Name another, or a new one inside it.")

    is_inside_sorted = Path(real_folder).is_relative_to(real_sort_into)
    paths = find_images(folder, exclude=[sort_into] if sort_into and not is_inside_sorted else [])
    if (first_path := next(paths, None)) is None:
        raise FeatcombError(f"No images in {folder} or the folders inside it.")
    paths = itertools.chain([first_path], paths)

    prefix = _route(out.parent, real_folder)
    run = {
        "model or options": run_identity,
        "folder": prefix,
        "--sort-into": real_sort_into,
        "--link": str(link),
    }
    partial = PartialFile(out, run, resume=resume, overwrite=overwrite)
    sorter = Sorter(sort_into, link=link) if sort_into else None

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
            relative_path = within_folder(prediction.path)
            if sorter:  # Before the row, so that every row kept on resuming has been sorted.
                sorter.place(prediction, relative_path)
            partial.append(file, file_format.encode(prefix + relative_path, prediction))
            any_readable = any_readable or prediction.status != "error"
            yield prediction

    if not any_readable:
        partial.discard()
        raise FeatcombError(f"None of the images in {folder} could be read, so {out} was not written.")
    partial.finish()


def _route(start: Path, real_folder: str) -> str:
    """What goes before a path within the folder, for it to resolve from `start`."""
    try:
        route = Path(os.path.relpath(real_folder, os.path.realpath(start))).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        route = Path(real_folder).as_posix()
    return "" if route == "." else route.removesuffix("/") + "/"


def _earlier_row(file: BinaryIO, file_format: LabelFormat, path: Path, name: str) -> Prediction | None:
    """The next row, if it is whole and is the very row that this image would have in this place."""
    try:
        row, fields = file_format.read(file)
    except ValueError:
        return None
    prediction = Prediction(
        str(path), fields["label"], fields["confidence"], fields["status"], fields["note"]
    )
    return prediction if file_format.encode(name, prediction) == row else None

"""The rows of a CSV or JSON Lines list of images, as text, under normalised column names."""

import csv
import io
import json
import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from featcomb_app.datasets.spreadsheet import from_text
from featcomb_app.errors import FeatcombError
from featcomb_app.images.formats import IMAGE_SUFFIXES, SIGNATURE_LENGTH, format_of

logger = logging.getLogger(__name__)

# In order of preference, without case, spaces or punctuation.
_PATH_HEADERS = (
    *("path", "filepath", "imagepath", "imgpath", "filename", "file", "imagefile", "imagefilename"),
    *("imagename", "image", "img", "paths", "filepaths", "filenames", "files", "images"),
)
_LABEL_HEADERS = ("label", "class", "category", "classname", "labelname", "classlabel", "labels")
_MEANINGFUL_HEADERS = ("path", "label", "group", "split", "predicted", "reviewed", "confidence", "status")
_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 50


@dataclass(frozen=True)
class Row:
    line: int
    #: Has every column of the table.
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    file: Path
    #: Includes ``path`` and ``label``, whatever the file calls them.
    columns: list[str]
    rows: list[Row]


def read_table(file: Path, encoding: str | None) -> Table:
    text = _read_text(file, encoding or "utf-8")
    if not text.strip():
        raise FeatcombError(f"{file} is empty. It should list images and their labels.")
    return _read_json_lines(file, text) if file.suffix.lower() == ".jsonl" else _read_csv(file, text)


def _read_text(file: Path, encoding: str) -> str:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise FeatcombError(f"Can't read {file}: {error.strerror}.") from error
    if format_of(content[:SIGNATURE_LENGTH]):
        raise FeatcombError(f"{file} is one image. Give a folder of class folders, or a CSV list.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FeatcombError(f"{file} is a workbook or an archive. Save it as CSV, or unpack it.")

    not_this_encoding = FeatcombError(
        f"{file} is not {encoding.upper()} text. Save it as CSV UTF-8, or name its encoding "
        "with --encoding (such as cp1252 or utf-16)."
    )
    try:
        text = content.decode(encoding)
    except LookupError:
        raise FeatcombError(f"Unknown --encoding {encoding!r}. Usual ones are cp1252 and utf-16.") from None
    except UnicodeError:
        raise not_this_encoding from None
    if "\0" in text:
        raise not_this_encoding
    return text.removeprefix("\ufeff")


def _read_csv(file: Path, text: str) -> Table:
    lines = list(io.StringIO(text, newline=""))
    start, delimiter, header = _find_header(file, lines)
    columns = _column_names(file, header)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], start + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise FeatcombError(
                    f"{file}, line {line}: more cells than the header has. "
                    f"Put quotes around a name that holds {delimiter!r}."
                )
            is_repeated_header = [cell.lstrip("\ufeff") for cell in cells] == header
            if any(cell.strip() for cell in cells) and not is_repeated_header:
                cells += [""] * (len(columns) - len(cells))
                rows.append(Row(line, dict(zip(columns, map(from_text, cells), strict=False))))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise FeatcombError(f"{file}, line {line}: {error}. Check its quotation marks.") from error
    return Table(file, columns, rows)


def _find_header(file: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The index of the first line of data, the delimiter and the header."""
    is_first = True
    for index, line in enumerate(lines[:_MOST_LINES_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            start_of_line = line[: csv.field_size_limit()]
            cells = next(csv.reader([start_of_line], delimiter=delimiter, skipinitialspace=True))
            keys = set(map(_key, cells))
            if keys.intersection(_PATH_HEADERS) and keys.intersection(_LABEL_HEADERS):
                return index + 1, delimiter, cells
            if is_first and len(cells) == 2 and cells[0].strip().lower().endswith(IMAGE_SUFFIXES):
                return index, delimiter, ["path", "label"]
        is_first = is_first and not line.strip()
    raise FeatcombError(
        f"{file} has no header that names a path column (path, file, filename or image) and a label column "
        "(label, class or category). Add one, with commas, semicolons or tabs between the names."
    )


def _read_json_lines(file: Path, text: str) -> Table:
    records = {}
    for line, content in enumerate(io.StringIO(text, newline=None), start=1):
        if not content.strip():
            continue
        try:
            record = json.loads(content, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise FeatcombError(f"{file}, line {line}: not a JSON object. Each line must be one.")
        records[line] = record

    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    columns = _column_names(file, keys)
    rows = []
    for line, record in records.items():
        cells = dict(zip(columns, map(record.get, keys), strict=True))
        if isinstance(cells["path"], list | dict) or isinstance(cells["label"], list | dict):
            raise FeatcombError(f"{file}, line {line}: the path and the label must each be one string.")
        rows.append(Row(line, {name: "" if cell is None else str(cell) for name, cell in cells.items()}))
    return Table(file, columns, rows)


def _column_names(file: Path, header: list[str]) -> list[str]:
    keys = [_key(name) for name in header]
    columns = [
        key if key in _MEANINGFUL_HEADERS else name.strip() for key, name in zip(keys, header, strict=True)
    ]
    for column, known_as in (("path", _PATH_HEADERS), ("label", _LABEL_HEADERS)):
        found = _positions(keys, known_as)
        if not found:
            raise FeatcombError(f"{file} has no {column!r} field. Each row needs a path and a label.")
        if len(found) > 1:
            logger.info("%s: taking the %s from the column %r.", file, column, header[found[0]])
        columns = [column if key == keys[found[0]] else name for key, name in zip(keys, columns, strict=True)]
    for column in _MEANINGFUL_HEADERS:
        if columns.count(column) > 1:
            raise FeatcombError(f"{file} has two {column!r} columns. Remove or rename one.")
    return columns


def _positions(keys: list[str], wanted: Iterable[str]) -> list[int]:
    return [keys.index(key) for key in wanted if key in keys]


def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", header).lower()

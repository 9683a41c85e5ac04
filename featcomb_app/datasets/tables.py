"""The rows of a CSV file, a workbook, a JSON Lines file or a data frame, as text under their headers."""

import csv
import datetime
import io
import json
import numbers
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from featcomb_app.datasets.find import is_named_as_image
from featcomb_app.datasets.headers import MOST_LINES_ABOVE_HEADER, RESERVED_HEADERS, filled_width, find_header
from featcomb_app.datasets.spreadsheet import from_text
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import plain_name

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
LIST_SUFFIXES = (".csv", ".tsv", ".jsonl", *WORKBOOK_SUFFIXES)
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    line: int
    #: Has every column of the table.
    cells: dict[str, str]
    #: A data frame's images in memory, whose cells are blank.
    images: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    #: None for a data frame.
    file: Path | None
    #: Those with a meaning of their own, such as ``group``, are in lower case.
    columns: list[str]
    rows: list[Row]
    delimiter: str = ","

    def __str__(self) -> str:
        return str(self.file or "the data frame")

    @property
    def folder(self) -> Path:
        return self.file.parent if self.file else Path()

    def place(self, row: Row) -> str:
        return f"{self}, {'line' if self.file else 'row'} {row.line}"

    def filled(self, column: str) -> list[str]:
        return [cell for row in self.rows if (cell := row.cells[column].strip())]


def is_data_frame(data: Any) -> bool:
    return hasattr(data, "itertuples")


def read_table(data: Any, encoding: str | None) -> Table:
    if is_data_frame(data):
        table = _read_frame(data)
    elif is_named_as_image((file := Path(data)).name):
        raise FeatcombError(f"{file} is one image. Give a folder of class folders, or a list.")
    elif file.suffix.lower() in WORKBOOK_SUFFIXES:
        table = _read_workbook(file)
    else:
        read = _read_json_lines if file.suffix.lower() == ".jsonl" else _read_csv
        table = read(file, _read_lines(file, encoding))
    if not table.rows:
        state = "has a header but no rows" if table.columns else "is empty"
        raise FeatcombError(f"{table} {state}. It should list images and their labels.")
    return table


def _read_lines(file: Path, encoding: str | None) -> list[str]:
    try:
        with file.open(encoding=encoding or "utf-8-sig", newline="") as text:
            return list(text)
    except OSError as error:
        raise FeatcombError(f"Can't read {file}: {error.strerror}.") from error
    except LookupError:
        raise FeatcombError(f"Unknown --encoding {encoding!r}. Usual ones are cp1252 and utf-16.") from None
    except UnicodeError:
        raise FeatcombError(
            f"{file} is not {(encoding or 'utf-8').upper()} text. Save it as CSV UTF-8, or name its encoding "
            "with --encoding (such as cp1252 or utf-16)."
        ) from None


def _read_csv(file: Path, lines: list[str]) -> Table:
    def header_under(delimiter: str) -> tuple[tuple[int, int], int, list[str], str]:
        top = (line[: csv.field_size_limit()] for line in lines[:MOST_LINES_ABOVE_HEADER])
        grid = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in top]
        sureness, start, header = find_header(grid)
        return (sureness, len(header)), start, header, delimiter

    _, start, header, delimiter = max(map(header_under, _DELIMITERS), key=lambda found: found[0])
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    numbered, line = [], start + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise FeatcombError(
                    f"{file}, line {line}: more cells than the header has. "
                    f"Put quotes around a cell that holds {delimiter!r}."
                )
            numbered.append((line, list(map(from_text, cells))))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise FeatcombError(f"{file}, line {line}: {error}. Check its quotation marks.") from error
    return _table(file, header, numbered, delimiter)


def _read_workbook(file: Path) -> Table:
    """Its first sheet that lists images."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(file) as book:
            merges = file.suffix.lower() != ".ods"  # The library can't tell them there.
            sheets = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in book.sheet_names)
            grids = [_grid(sheet, sheet.merged_cell_ranges if merges else []) for sheet in sheets]
    except (CalamineError, OSError) as error:
        raise FeatcombError(f"Can't read the workbook {file}: {error}. Save it again, or as CSV.") from error
    (_, start, header), grid = max(((find_header(grid), grid) for grid in grids), key=lambda one: one[0][0])
    return _table(file, header, enumerate(grid[start:], start + 1))


def _grid(sheet: Any, merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> list[list[str]]:
    """A cell that is merged down over several rows, such as a patient's, counts in each."""
    grid = [[from_text(_text(cell)) for cell in cells] for cells in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in merged:
        for cells in grid[top + 1 : bottom + 1]:
            cells[left : left + 1] = grid[top][left : left + 1]
    return grid


def _read_json_lines(file: Path, lines: list[str]) -> Table:
    records = {}
    for line, content in enumerate(lines, start=1):
        if not content.strip():
            continue
        try:
            record = json.loads(content, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise FeatcombError(f"{file}, line {line}: not a JSON object. Each line must be one.")
        records[line] = record
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    return _table(
        file, keys, ((line, [_text(one.get(key)) for key in keys]) for line, one in records.items())
    )


def _read_frame(frame: Any) -> Table:
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    columns, rows = _column_names(None, list(map(str, frame.columns))), []
    for line, (values, missing) in enumerate(
        zip(frame.itertuples(False, None), frame.isna().values, strict=True)
    ):
        row = Row(line, dict.fromkeys(columns, ""))
        for column, value, is_missing in zip(columns, values, missing, strict=True):
            if isinstance(value, dict):  # As Hugging Face keeps an image in Parquet.
                value = value.get("bytes") or value.get("path")
            if _is_image(value):
                row.images[column] = value
            elif not is_missing:
                row.cells[column] = _text(value)
        rows.append(row)
    return Table(None, columns, rows)


def _is_image(value: Any) -> bool:
    is_encoded = isinstance(value, bytes | bytearray | memoryview | io.IOBase)
    return is_encoded or getattr(value, "ndim", 0) >= 2 or hasattr(value, "getpixel")


def _text(value: Any) -> str:
    """A typed cell, as a CSV file would hold it."""
    if value is None or isinstance(value, str | os.PathLike):
        return os.fsdecode(value or "")
    if isinstance(value, numbers.Real):
        return str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, Iterable) and not isinstance(value, dict):
        return "|".join(map(_text, sorted(value, key=str) if isinstance(value, set | frozenset) else value))
    return str(value)


def _table(
    file: Path, header: list[str], lines: Iterable[tuple[int, list[str]]], delimiter: str = ","
) -> Table:
    columns = _column_names(file, header)
    rows = [
        Row(line, dict(zip(columns, cells + [""] * len(columns), strict=False)))
        for line, cells in lines
        # Files that were joined repeat their header.
        if filled_width(cells) and [cell.lstrip("\ufeff") for cell in cells] != header
    ]
    return Table(file, columns, rows, delimiter)


def _column_names(file: Path | None, header: list[str]) -> list[str]:
    columns: list[str] = []
    for number, name in enumerate(header, start=1):
        name = plain_name(name) if plain_name(name) in RESERVED_HEADERS else name.strip()
        if name in columns and name in RESERVED_HEADERS:
            raise FeatcombError(f"{file or 'The data frame'} has two {name!r} columns. Remove or rename one.")
        columns.append(name if name and name not in columns else f"{name or 'column'} {number}")
    return columns

"""The rows of label files and lists: their columns, and the one place where they become CSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, get_args

from featcomb_app.datasets.examples import Decision
from featcomb_app.datasets.spreadsheet import as_text, from_text
from featcomb_app.errors import FeatcombError
from featcomb_app.files import absolute, relative_path
from featcomb_app.tasks.labels import Label, label_text
from featcomb_app.tasks.numerals import is_number
from featcomb_app.tasks.prediction import Prediction, Region, Status
from featcomb_app.tasks.task import Task

COLUMNS = ("path", "label", "confidence", "status", "note", "predicted", "reviewed")
STATUSES = get_args(Status)
#: Under ``reviewed``, this takes an image out of all the data.
LEAVE_OUT = "leave out"
#: The note of a decision that a model kept.
EARLIER = "decided in an earlier round"
# Spreadsheets also split on semicolons and tabs, and what followed one could start a formula.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]|^ ')
_encode_json = json.JSONEncoder(ensure_ascii=False).encode

#: A row's cells by column. None is an empty one.
Cells = Mapping[str, Label | None]


def predicted_row(path: str, prediction: Prediction) -> dict[str, Any]:
    label = prediction.label if isinstance(prediction.label, str) else _rounded(prediction.label)
    confidence = None if prediction.confidence is None else round(float(prediction.confidence), 4)
    values = path, label, confidence, prediction.status, prediction.note, label, ""
    return dict(zip(COLUMNS, values, strict=True))


def decided_row(path: str, label: Label | None, *, left_out: bool, note: str = "") -> dict[str, Any]:
    values = path, label, None, "ok", note, "", LEAVE_OUT if left_out else "yes"
    return dict(zip(COLUMNS, values, strict=True))


def earlier_rows(decisions: Iterable[Decision]) -> list[dict[str, str]]:
    """A model's decisions, which a page writes unchanged ahead of its own."""
    rows = (decided_row(one.path, one.label, left_out=one.left_out, note=EARLIER) for one in decisions)
    return list(map(as_texts, rows))


def as_texts(row: Cells) -> dict[str, str]:
    texts = {column: label_text(value) for column, value in row.items()}
    if isinstance(confidence := row.get("confidence"), float):
        texts["confidence"] = f"{confidence:.4f}"
    return texts


def csv_header(columns: Sequence[str]) -> bytes:
    """Without the byte-order mark, Excel garbles every accent."""
    return b"\xef\xbb\xbf" + csv_line(columns, {column: column for column in columns})


def csv_line(columns: Sequence[str], row: Cells, *, has_typed_numbers: bool = False) -> bytes:
    """Text stays text in a spreadsheet, and a negative number stays a number.

    With ``has_typed_numbers``, cells come from a person's own list, and one that reads as a number is one.
    """
    texts, cells = as_texts(row), []
    for column in columns:
        text = texts.get(column, "")
        if not (isinstance(row.get(column), int | float) or (has_typed_numbers and is_number(text))):
            text = as_text(text)
        cells.append('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text)
    return (",".join(cells) + "\r\n").encode("utf-8", "backslashreplace")


def csv_file(columns: Sequence[str], rows: Iterable[Cells]) -> bytes:
    return b"".join([csv_header(columns), *(csv_line(columns, row) for row in rows)])


class LabelFormat:
    """Predictions to the rows of the label file ``out``, and back.

    ``extra_columns`` are some of score, box, map, low and high.
    """

    def __init__(self, out: Path, task: Task, extra_columns: Sequence[str] = ()) -> None:
        if out.suffix.lower() not in (".csv", ".jsonl"):
            raise FeatcombError(f"Can't tell which format to write to {out}. End its name in .csv or .jsonl.")
        self._folder, self._is_csv, self._task = out.parent, out.suffix.lower() == ".csv", task
        self._extra_columns, self.columns = extra_columns, (*COLUMNS, *extra_columns)
        self.header = csv_header(self.columns) if self._is_csv else b""

    def encode(self, path: str, prediction: Prediction) -> bytes:
        """The row of a prediction, under the path that the file is to give it."""
        row = predicted_row(path, prediction)
        row |= {column: self._extra(prediction, column) for column in self._extra_columns}
        if self._is_csv:
            return csv_line(self.columns, row)
        return (_encode_json(row) + "\n").encode("utf-8", "backslashreplace")

    def read(self, file: BinaryIO, path: str) -> tuple[bytes, Prediction]:
        """The next row, and what it says of the image at `path`. Raises ValueError where it is cut short."""
        line, row = self._next_row(file)
        label = row["label"] if self._task.has_names or row["status"] == "error" else float(row["label"])
        fields: dict[str, Any] = {
            column: None if row.get(column) in (None, "") else float(row[column])
            for column in ("confidence", "score", "low", "high")
        }
        if box := row.get("box"):
            x, y, width, height = map(int, box.split(","))
            fields["regions"] = [Region((x, y, width, height), strength=0.0)]
        if row.get("map"):
            fields["map"] = str(absolute(self._folder.resolve() / row["map"]))
        return line, Prediction(path, label, status=row["status"], note=row["note"], **fields)

    def _extra(self, prediction: Prediction, column: str) -> str | float | None:
        if (value := getattr(prediction, column)) is None:
            return None
        if column == "box":
            return ",".join(map(str, value))
        return relative_path(value, self._folder) if column == "map" else _rounded(value)

    def _next_row(self, file: BinaryIO) -> tuple[bytes, dict[str, Any]]:
        line = file.readline()
        if not self._is_csv:
            row = json.loads(line)
            if not isinstance(row, dict) or tuple(row) != self.columns:
                raise ValueError("not a row of a label file")
            return line, row
        while line.count(b'"') % 2 and (continuation := file.readline()):  # A name may hold a line break.
            line += continuation
        try:
            cells = next(csv.reader([line.decode("utf-8")]))
        except csv.Error as error:
            raise ValueError(error) from error
        return line, dict(zip(self.columns, map(from_text, cells), strict=True))


def _rounded(value: float) -> float:
    """A whole number as such, and any other to seven digits, which is all that a model computes."""
    rounded = float(value) if float(value).is_integer() else float(f"{value:.7g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded

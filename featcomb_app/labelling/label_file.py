"""The bytes of a label file, as CSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from featcomb_app.datasets.examples import label_text
from featcomb_app.datasets.spreadsheet import as_text, from_text
from featcomb_app.errors import FeatcombError
from featcomb_app.files import absolute, relative_path
from featcomb_app.model.prediction import Prediction, Region
from featcomb_app.presets import Task

COLUMNS = ("path", "label", "confidence", "status", "note", "predicted", "reviewed")

# Spreadsheets also split on semicolons and tabs, and what followed one could start a formula.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]|^ ')
_encode_json = json.JSONEncoder(ensure_ascii=False).encode


class LabelFormat:
    """JSON Lines. `extra_columns` are some of score, box, map, low and high."""

    def __init__(self, folder: Path, extra_columns: Sequence[str], task: Task) -> None:
        self._folder, self._extra_columns, self._task = folder, tuple(extra_columns), task
        self.columns = (*COLUMNS, *extra_columns)

    @property
    def header(self) -> bytes:
        return b""

    def encode(self, path: str, prediction: Prediction) -> bytes:
        """The row of a prediction, under the path that the file is to give it."""
        label = prediction.label if isinstance(prediction.label, str) else _number(prediction.label)
        confidence = None if prediction.confidence is None else round(float(prediction.confidence), 4)
        extras = (self._extra(prediction, column) for column in self._extra_columns)
        values = (path, label, confidence, prediction.status, prediction.note, label, "", *extras)
        return self._line(dict(zip(self.columns, values, strict=True))).encode("utf-8", "backslashreplace")

    def read(self, file: BinaryIO, path: str) -> tuple[bytes, Prediction]:
        """The next row, and what it says of the image at `path`. Raises ValueError where it is cut short."""
        row, fields = self._fields(file)
        label = fields["label"]
        if self._task == "number" and fields["status"] != "error":
            label = float(label)
        confidence, score, low, high = (
            None if fields.get(column) in (None, "") else float(fields[column])
            for column in ("confidence", "score", "low", "high")
        )
        regions = None
        if box := fields.get("box"):
            x, y, width, height = map(int, box.split(","))
            regions = [Region((x, y, width, height), strength=0.0)]
        map_path = str(absolute(self._folder.resolve() / fields["map"])) if fields.get("map") else None
        extras: dict[str, Any] = {
            "score": score,
            "regions": regions,
            "map": map_path,
            "low": low,
            "high": high,
        }
        return row, Prediction(path, label, confidence, fields["status"], fields["note"], **extras)

    def _extra(self, prediction: Prediction, column: str) -> str | float | None:
        if (value := getattr(prediction, column)) is None:
            return None
        if column == "box":
            return ",".join(map(str, value))
        return relative_path(value, self._folder) if column == "map" else _number(value)

    def _line(self, fields: dict[str, Any]) -> str:
        return _encode_json(fields) + "\n"

    def _fields(self, file: BinaryIO) -> tuple[bytes, dict[str, Any]]:
        row = file.readline()
        fields = json.loads(row)
        if not isinstance(fields, dict) or tuple(fields) != self.columns:
            raise ValueError("not a row of a label file")
        return row, fields


class _CsvFormat(LabelFormat):
    @property
    def header(self) -> bytes:
        # Without the byte-order mark, Excel garbles every accent.
        return (",".join(self.columns) + "\r\n").encode("utf-8-sig")

    def _line(self, fields: dict[str, Any]) -> str:
        if fields["confidence"] is not None:
            fields["confidence"] = f"{fields['confidence']:.4f}"
        return ",".join(map(_cell, fields.values())) + "\r\n"

    def _fields(self, file: BinaryIO) -> tuple[bytes, dict[str, Any]]:
        row = file.readline()
        while row.count(b'"') % 2 and (continuation := file.readline()):  # A name may hold a line break.
            row += continuation
        try:
            cells = next(csv.reader([row.decode("utf-8")]))
        except csv.Error as error:
            raise ValueError(error) from error
        return row, dict(zip(self.columns, map(from_text, cells), strict=True))


def label_format(out: Path, extra_columns: Sequence[str] = (), task: Task = "classes") -> LabelFormat:
    if (kind := {".csv": _CsvFormat, ".jsonl": LabelFormat}.get(out.suffix.lower())) is None:
        raise FeatcombError(f"Can't tell which format to write to {out}. End its name in .csv or .jsonl.")
    return kind(out.parent, extra_columns, task)


def _number(value: float) -> float:
    """A whole number as such, and any other to seven digits, which is all that a model computes."""
    rounded = float(value) if float(value).is_integer() else float(f"{value:.7g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def _cell(value: str | float | None) -> str:
    """Only text is guarded, so a negative number stays a number."""
    if not isinstance(value, str):
        return "" if value is None else label_text(value)
    text = as_text(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

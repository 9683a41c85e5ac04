"""The bytes of a label file, as CSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from featcomb_app.datasets.spreadsheet import as_text, from_text
from featcomb_app.errors import FeatcombError
from featcomb_app.model.prediction import Prediction

COLUMNS = ("path", "label", "confidence", "status", "note", "predicted", "reviewed")

# Spreadsheets also split on semicolons and tabs, and what followed one could start a formula.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]|^ ')
_encode_json = json.JSONEncoder(ensure_ascii=False).encode


class LabelFormat(NamedTuple):
    header: bytes
    #: The row of a prediction, under the path that the file is to give it.
    encode: Callable[[str, Prediction], bytes]
    #: The next row's bytes and fields. Raises ValueError where they are cut short.
    read: Callable[[BinaryIO], tuple[bytes, dict[str, Any]]]


def label_format(out: Path) -> LabelFormat:
    if out.suffix.lower() == ".csv":
        # Without the byte-order mark, Excel garbles every accent.
        return LabelFormat((",".join(COLUMNS) + "\r\n").encode("utf-8-sig"), _encode_csv, _read_csv)
    if out.suffix.lower() == ".jsonl":
        return LabelFormat(b"", _encode_json_line, _read_json_line)
    raise FeatcombError(f"Can't tell which format to write to {out}. End its name in .csv or .jsonl.")


def _cell(text: str) -> str:
    text = as_text(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _encode_csv(path: str, prediction: Prediction) -> bytes:
    label = _cell(prediction.label)
    confidence = "" if prediction.confidence is None else f"{prediction.confidence:.4f}"
    row = f"{_cell(path)},{label},{confidence},{prediction.status},{_cell(prediction.note)},{label},\r\n"
    return row.encode("utf-8", "backslashreplace")


def _read_csv(file: BinaryIO) -> tuple[bytes, dict[str, Any]]:
    row = file.readline()
    while row.count(b'"') % 2 and (continuation := file.readline()):  # A name may hold a line break.
        row += continuation
    try:
        cells = next(csv.reader([row.decode("utf-8")]))
    except csv.Error as error:
        raise ValueError(error) from error
    fields: dict[str, Any] = dict(zip(COLUMNS, map(from_text, cells), strict=True))
    return row, fields | {"confidence": float(fields["confidence"]) if fields["confidence"] else None}


def _encode_json_line(path: str, prediction: Prediction) -> bytes:
    confidence = None if prediction.confidence is None else round(float(prediction.confidence), 4)
    values = (path, prediction.label, confidence, prediction.status, prediction.note, prediction.label, "")
    return (_encode_json(dict(zip(COLUMNS, values, strict=True))) + "\n").encode("utf-8", "backslashreplace")


def _read_json_line(file: BinaryIO) -> tuple[bytes, dict[str, Any]]:
    row = file.readline()
    fields = json.loads(row)
    if not isinstance(fields, dict) or tuple(fields) != COLUMNS:
        raise ValueError("not a row of a label file")
    return row, fields

"""The images whose labels a person can correct in a page, and the rows that the page's script saves."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from featcomb_app.analysis.results import Audit
from featcomb_app.datasets.label_rows import COLUMNS, LEAVE_OUT, as_texts, earlier_rows, predicted_row
from featcomb_app.datasets.spreadsheet import FORMULA
from featcomb_app.files import real
from featcomb_app.reports.context import Context
from featcomb_app.tasks.labels import escape_undecodable
from featcomb_app.tasks.prediction import Prediction

#: Enough of a file to tell it from another that later takes its name.
_IDENTIFYING_BYTES = 2**16


@dataclass(frozen=True)
class Card:
    path: str
    #: What cards.js takes: the ``row``, the ``present`` label, and ``choices`` with their probabilities.
    item: dict[str, Any]
    note: str = ""


class Review:
    """Hands out cards. An image has one row however many cards show it, so they cannot disagree."""

    def __init__(self, names: list[str], context: Context) -> None:
        self._names, self._context = names, context
        self._rows: list[dict[str, object]] = []
        self._row_of: dict[str, int] = {}
        #: Sets of paths that are to get one label.
        self._copies: list[list[str]] = []

    def predicted(self, prediction: Prediction) -> Card:
        item = {"row": self._row(prediction), **self._context.task.card(prediction)}
        note = " ".join(filter(None, [item.pop("note"), prediction.note]))
        return Card(prediction.path, item, note)

    def settings(self) -> dict[str, object]:
        """For review.js, once every card has been handed out."""
        context, earlier = self._context, earlier_rows(self._context.decisions)
        project = [real(context.folder), real(next(iter(context.data), Path())), context.task.name]
        return {
            "task": context.task.labelled_as.name,
            "columns": COLUMNS,
            "leave_out": LEAVE_OUT,
            "formula": FORMULA.pattern,
            "names": self._names,
            "rows": self._rows,
            "copies": self._copies,
            "earlier": earlier,
            "project": f"featcomb {_short_digest(project)}",
            "round": _short_digest(earlier),
        }

    def _row(self, prediction: Prediction) -> int:
        row = self._row_of.setdefault(prediction.path, len(self._rows))
        if row == len(self._rows):
            texts = as_texts(predicted_row(self._context.path_of(prediction.path), prediction))
            content = _content_of(Path(prediction.path))
            more = {"note": escape_undecodable(prediction.note), "content": content}
            self._rows.append({**texts, **more})
        return row


class AuditReview(Review):
    def __init__(self, audit: Audit, context: Context) -> None:
        super().__init__(audit.classes, context)
        self._labels = audit.labels
        self._suspects = {suspect.path: suspect for suspect in audit.suspects}
        self._conflicts = {path: copies for copies in audit.conflicts for path in copies}

    def labelled(self, path: str) -> Card:
        """Offers the given label, then the suggested one, then those of the image's copies."""
        given, copies, note = self._labels[path], self._conflicts.get(path, []), ""
        choices: dict[str, float | None] = {given: None}
        if suspect := self._suspects.get(path):
            choices = {given: suspect.label_probability, suspect.suggested: suspect.confidence}
        choices |= {label: choices.get(label) for label in map(self._labels.__getitem__, copies)}
        if self._context.task.is_multilabel:
            note = f"Looks like: {suspect.suggested or 'no tags'}" if suspect else ""
            choices = dict.fromkeys(tag for label in choices for tag in self._context.task.split(label))
            given = "|".join(sorted(given.split("|")))
        elif not self._context.task.has_names:
            choices = dict.fromkeys(choices)

        is_new = path not in self._row_of
        row = self._suspect_row(path)
        if is_new and copies:
            for copy in copies:
                self._rows[self._suspect_row(copy)]["copies"] = len(self._copies)
            self._copies.append(list(map(self._context.path_of, copies)))
        return Card(path, {"row": row, "present": given, "choices": list(choices.items())[:9]}, note)

    def one_of_each_label_first(self, copies: list[str]) -> list[str]:
        """Reordered so that the disagreement shows even when a long set is cut short."""
        firsts = {self._labels[path]: path for path in reversed(copies)}
        return sorted(copies, key=lambda path: firsts[self._labels[path]] != path)

    def _suspect_row(self, path: str) -> int:
        suspect = self._suspects.get(path)
        suggested, confidence = (suspect.suggested, suspect.confidence) if suspect else ("", None)
        return self._row(Prediction(path, suggested, confidence, "ok"))


def _short_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _content_of(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return _short_digest([file.stat().st_size, stream.read(_IDENTIFYING_BYTES)])
    except OSError:
        return ""

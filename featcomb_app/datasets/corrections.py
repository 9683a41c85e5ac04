"""Telling what a person decided in a label file from what the model guessed."""

import logging
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from featcomb_app.datasets.columns import mask_column, mostly, path_column, usual_label_columns
from featcomb_app.datasets.examples import Decision, Part, Reading
from featcomb_app.datasets.following import Project
from featcomb_app.datasets.label_rows import EARLIER, STATUSES
from featcomb_app.datasets.lists import identity, is_left_out, listed_example, read_column, read_mask
from featcomb_app.datasets.locating import file_at, slashed
from featcomb_app.datasets.spelling import before_saving
from featcomb_app.datasets.spreadsheet import looks_rewritten, saved_value, yes_or_no
from featcomb_app.datasets.tables import Row, Table
from featcomb_app.errors import FeatcombError
from featcomb_app.files import relative_path
from featcomb_app.tasks.labels import Label, clean_label, escape_undecodable, label_text, names_in, respelled
from featcomb_app.tasks.numerals import is_number

logger = logging.getLogger(__name__)


def is_label_file(table: Table) -> bool:
    """By what its columns hold, as people have such names of their own. Also if ``predicted`` was deleted."""
    if "status" not in table.columns or not table.filled("status"):
        return "predicted" in table.columns
    if not mostly(table, "status", lambda cell: cell.lower() in STATUSES):
        return False
    if "predicted" in table.columns or "confidence" not in table.columns:
        return "predicted" in table.columns
    shares = {cell.rstrip("%") for cell in table.filled("confidence")}
    is_score = all(map(is_number, shares)) and not any(share in ("2", "3", "4", "5") for share in shares)
    return is_score and bool(usual_label_columns(table, Reading()))


def read_corrections(table: Table, reading: Reading, project: Project, known: Collection[str]) -> Part:
    """The rows that were changed or marked, with the labels spelled as the `known` ones are."""
    columns = usual_label_columns(table, Reading())[:1]
    if not columns:
        raise FeatcombError(f"{table} has a model's guesses but no column 'label'. Put that column back.")
    rows = _decided_rows(table, columns[0], reading, is_alone=not known)
    files = _files(table, rows, project)
    rows = list({identity(files[row.line]): row for row in rows}.values())  # Later rows win.
    labels = _labels(table, [row for row in rows if not is_left_out(row)], columns[0], reading, known)

    examples, decisions, masks = [], [], mask_column(table)
    for row in rows:
        file, label = files[row.line], labels.get(row.line)
        if label is None and not is_left_out(row):
            continue
        is_there = file_at(str(file), [Path()]) is not None
        path = relative_path(file, project.home) if is_there or not _is_earlier(row) else _path(table, row)
        decisions.append((file, Decision(escape_undecodable(path), label_text(label), label is None)))
        if label is not None:
            example = listed_example(row, file, label, project.home, reading)
            examples.append(replace(example, mask=read_mask(table, row, masks, [table.folder, project.home])))
    left_out = tuple(file for file, decision in decisions if decision.left_out)
    earlier = frozenset(files[row.line] for row in rows if _is_earlier(row))
    examples.sort(key=lambda example: example.name)
    return Part(str(table), examples, True, left_out=left_out, decisions=tuple(decisions), earlier=earlier)


def _decided_rows(table: Table, column: str, reading: Reading, *, is_alone: bool) -> list[Row]:
    def is_decided(row: Row) -> bool:
        label, predicted = row.cells[column], row.cells.get("predicted", "")
        is_unreadable = row.cells.get("status", "").strip().lower() == "error"
        if is_left_out(row):
            return True
        if not label.strip() and (not reading.task.is_multilabel or is_unreadable):
            return False
        if yes_or_no(row.cells.get("reviewed", "")):
            return True
        if "predicted" not in table.columns or (not predicted.strip() and not reading.task.is_multilabel):
            return is_unreadable  # Only such an image never had a guess.
        return _values(label, reading) != _values(predicted, reading)

    named = [row for row in table.rows if _path(table, row).strip()]
    rows = list(filter(is_decided, named))
    logger.info(
        "%s: took %d row(s) that were changed or marked reviewed, and left out %d.",
        *(table, len(rows), len(table.rows) - len(rows)),
    )
    if not rows and not is_alone:
        logger.warning("%s adds nothing. Correct a row's label, or write yes under 'reviewed'.", table)
    marked = (row for row in named if row.cells.get("reviewed", "").strip() and not is_decided(row))
    if unclear := [row for row in marked if yes_or_no(row.cells["reviewed"]) is None]:
        logger.warning(
            "%s: left out %d row(s) with an unclear 'reviewed', such as %r on line %d. Write yes to confirm.",
            *(table, len(unclear), unclear[0].cells["reviewed"], unclear[0].line),
        )
    return rows


def _values(cell: str, reading: Reading) -> set[object]:
    return {saved_value(clean_label(part)) for part in reading.task.split(cell) if part.strip()}


def _files(table: Table, rows: list[Row], project: Project) -> dict[int, Path]:
    """By line. A missing image stays, to be named and counted with the other unreadable ones."""
    # A page saves only decisions, so a file with other rows is the one that `label` wrote.
    is_label_output = len(rows) < len(table.rows)
    found = {
        row.line: project.find(
            _path(table, row),
            project.home if _is_earlier(row) else table.folder,
            table.place(row),
            starts_there=is_label_output or _is_earlier(row),
        )
        for row in rows
    }
    new = [row for row in rows if not _is_earlier(row) and not is_left_out(row)]
    if new and not any(found[row.line] for row in new):
        raise FeatcombError(
            f"None of the images in {table} exists, such as {_path(table, new[0])!r} on line {new[0].line}. "
            "Name the folder that the page or the label file was written in with --images."
        )
    start = table.folder if is_label_output else project.home
    return {row.line: found[row.line] or start / slashed(_path(table, row)) for row in rows}


def _labels(
    table: Table, rows: list[Row], column: str, reading: Reading, known: Collection[str]
) -> dict[int, Label]:
    guesses = [clean_label(row.cells.get("predicted", "")) for row in table.rows]
    names = set(known) or {name for guess in guesses for name in reading.task.split(guess)} - {""}
    labels = {row.line: label for row, label in read_column(table, rows, column, reading.task, names)}
    written = {name for label in labels.values() for name in names_in(label)}
    spellings = before_saving(str(table), written, names)
    for name in sorted({spellings.get(name, name) for name in written}.difference(known)):
        if looks_rewritten(name):
            raise FeatcombError(
                f"{table}: a spreadsheet has turned a label into {name!r}. Write the name again in a column "
                "that is formatted as text, or give the folder of the classes as DATA too."
            )
        if known and reading.task.is_supervised:
            logger.warning("%s: %r is a label that the other data lacks. Check its spelling.", table, name)
    return {line: respelled(label, spellings) for line, label in labels.items()}


def _path(table: Table, row: Row) -> str:
    return row.cells["path" if "path" in row.cells else path_column(table)]


def _is_earlier(row: Row) -> bool:
    return row.cells.get("note") == EARLIER

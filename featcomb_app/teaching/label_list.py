"""The list of a person's decisions: a plain CSV file that ``train`` reads."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from featcomb_app.datasets.columns import label_columns, mask_column, path_column
from featcomb_app.datasets.corrections import is_label_file, read_corrections
from featcomb_app.datasets.examples import Reading
from featcomb_app.datasets.following import Project
from featcomb_app.datasets.label_rows import LEAVE_OUT, csv_header, csv_line
from featcomb_app.datasets.lists import find_listed, is_left_out, read_labels
from featcomb_app.datasets.tables import Table, read_table
from featcomb_app.errors import FeatcombError
from featcomb_app.files import absolute, explaining_write_errors, real, relative_path, replacing, version_of
from featcomb_app.tasks.labels import Label, Tags, label_text
from featcomb_app.tasks.task import Task

#: In the folder that is labelled, unless another is named.
DEFAULT_NAME = "taught.csv"


@dataclass(frozen=True)
class Entry:
    """A row. One that has only a mask, or only cells of the user's own, is not yet decided."""

    label: Label | None = None
    is_left_out: bool = False
    mask: str = ""
    #: The row as it was read, of which the columns that mean nothing here are kept.
    cells: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_decided(self) -> bool:
        return self.is_left_out or self.label is not None


class LabelList:
    """``entries`` are by absolute path, in the order in which they were decided."""

    def __init__(self, path: Path, folder: Path, task: Task) -> None:
        self.path, self._folder, self._task = absolute(path), folder, task
        self.read()

    @property
    def was_edited(self) -> bool:
        """By another program, since it was last read or written."""
        return version_of(self.path) not in (self._version, None)

    def read(self) -> None:
        version = version_of(self.path)
        is_csv = self.path.suffix.lower() == ".csv"
        has_rows = version and len(self.path.read_bytes().strip().splitlines()) > (1 if is_csv else 0)
        table = read_table(self.path, None) if has_rows else None
        #: Why the file could not be written back without loss, if so.
        self.obstacle = "" if is_csv else "is not a .csv file"
        self._columns = {"path": "path", "label": "label", "mask": "mask"}
        self._header, self._lines = ["path", "label"], dict[Path, tuple[Entry, bytes]]()
        self.entries = (
            {} if table is None else self._guessed(table) if is_label_file(table) else self._listed(table)
        )
        self._version, self._is_backed_up = version, not has_rows

    def write(self, entries: dict[Path, Entry]) -> None:
        """They replace ``entries`` only once they are on the disk."""
        self.check_place()
        if not self._is_backed_up and self._content(self.entries) != self.path.read_bytes():
            with explaining_write_errors(self.path):
                if not (backup := self.path.with_name(f"{self.path.name}.original")).exists():
                    shutil.copyfile(self.path, backup)
        with replacing(self.path) as file:
            file.write(self._content(entries))
        self.entries, self._version, self._is_backed_up = entries, version_of(self.path), True

    def check_place(self) -> None:
        if self.obstacle:
            raise FeatcombError(
                f"{self.path} {self.obstacle}, so nothing can be added to it. Name a new list."
            )
        if not self._folder.is_dir():
            raise FeatcombError(f"{self._folder} was moved. Nothing is lost: start again on its new place.")

    def _content(self, entries: dict[Path, Entry]) -> bytes:
        changed = [
            (path, one) for path, one in entries.items() if self._lines.get(path, [None])[0] is not one
        ]
        needed = [self._columns["mask"]] * any(one.mask for _, one in changed)
        needed += ["reviewed"] * any(one.is_left_out for _, one in changed)
        needed += [column for _, one in changed for column in one.cells]
        if len(header := list(dict.fromkeys([*self._header, *needed]))) > len(self._header):
            self._header, changed = header, list(entries.items())
        self._lines.update((path, (one, self._line(path, one))) for path, one in changed)
        return b"".join([csv_header(self._header), *(self._lines[path][1] for path in entries)])

    def _line(self, path: Path, entry: Entry) -> bytes:
        names, label = self._columns, label_text(entry.label)
        cells = {names["path"]: relative_path(path, self.path.parent), "split": "train", **entry.cells}
        cells |= {names["label"]: label, names["mask"]: entry.mask}
        if entry.is_left_out or cells.get("reviewed", "").strip().lower() == LEAVE_OUT:
            cells["reviewed"] = LEAVE_OUT if entry.is_left_out else ""
        return csv_line(self._header, cells, has_typed_numbers=True)

    def _listed(self, table: Table) -> dict[Path, Entry]:
        reading = Reading(task=self._task)
        sources, columns = find_listed(table, reading, [self._folder]).sources, label_columns(table, reading)
        self._columns = {
            "path": path_column(table),
            "label": columns[0],
            "mask": mask_column(table) or "mask",
        }
        self._header = table.columns
        if len(columns) > 1:
            self.obstacle = "has a column for each tag"
        rows = [row for row in table.rows if not is_left_out(row)]
        labels = {row.line: label for row, label in read_labels(table, rows, columns, reading)[0]}
        entries: dict[Path, Entry] = {}
        for row, source in zip(table.rows, sources, strict=True):
            path, label = self._key(source or table.folder / table.place(row)), labels.get(row.line)
            earlier = entries.pop(path, Entry()).label
            if isinstance(earlier, Tags) and isinstance(label, Tags):  # A row for each tag.
                label = Tags(earlier.present | label.present)
            mask = row.cells.get(self._columns["mask"], "")
            cells, column = dict(row.cells), self._columns["path"]
            if source and path.is_relative_to(self._folder):  # So that train finds it, also once moved.
                is_id = path.name != Path(cells[column]).name and self._folder.is_relative_to(table.folder)
                cells[column] = cells[column] if is_id else relative_path(path, self.path.parent)
            entries[path] = Entry(label if source else None, is_left_out(row), mask, cells)
        return entries

    def _guessed(self, table: Table) -> dict[Path, Entry]:
        self.obstacle = "holds a model's guesses"
        part = read_corrections(table, Reading(task=self._task), Project([self._folder], None), ())
        entries = {self._key(one.file): Entry(one.label) for one in part.examples if one.file}
        return entries | {self._key(file): Entry(is_left_out=True) for file in part.left_out}

    def _key(self, file: Path) -> Path:
        """As the folder's own listing names it, by whatever route the list leads there."""
        is_direct = file.is_relative_to(self._folder) and ".." not in file.parts
        return absolute(file) if is_direct else real(file.parent) / file.name

"""A person's decisions about a folder. Each is on the disk before it counts, and can be taken back."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from featcomb_app.errors import FeatcombError
from featcomb_app.files import real
from featcomb_app.images.survey import fit_view
from featcomb_app.images.view import Crop, View
from featcomb_app.presets import TaskName
from featcomb_app.tasks.labels import Label, clean_label, label_text, names_in, respelled
from featcomb_app.tasks.registry import TASKS
from featcomb_app.teaching.folder import labels_of_subfolders, shuffled_images
from featcomb_app.teaching.label_list import Entry, LabelList
from featcomb_app.teaching.names import Names

if TYPE_CHECKING:
    from featcomb_app.model.predictor import Predictor

MOST_UNDONE = 1000


@dataclass(frozen=True)
class _Step:
    what: str
    #: None takes an image's row away.
    entries: Mapping[Path, Entry | None]
    names: Names


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise FeatcombError(f"{folder} is not a folder. Give the folder of the images to label.")


class Session:
    """An image is known by its row in ``paths``. Those from ``count`` on lie outside the folder."""

    def __init__(
        self,
        folder: Path,
        labels: Path,
        task: TaskName | None,
        model: "Predictor | None" = None,
        *,
        confined: bool = True,
    ) -> None:
        check_folder(folder)
        self.folder, self.paths = real(folder), shuffled_images(real(folder), confined=confined)
        self.count, self.model = len(self.paths), model
        names = Names.beside(labels, task, model.summary.task if model else None)
        self.task = TASKS[names.task]
        self.list = LabelList(real(labels.parent) / labels.name, self.folder, self.task)
        own = set(self.paths)
        self.paths += [
            path
            for path, one in self.list.entries.items()
            if one.label is not None and path not in own and path.is_file()
        ]
        self.in_path_order = np.argsort([str(path) for path in self.paths[: self.count]])
        self.row_of = {path: row for row, path in enumerate(self.paths)}
        names = names.with_those_of(names.renamed.get(one, one) for one in (model.classes if model else []))
        self.names = names.with_those_of(one.label for one in self.list.entries.values())
        self._undoable, self._redoable = deque[_Step](maxlen=MOST_UNDONE), deque[_Step]()
        self.lock, self.changed, self.version = threading.RLock(), threading.Event(), 0

    @property
    def labels(self) -> dict[int, Label]:
        entries = ((self.row_of.get(path), one) for path, one in self.list.entries.items())
        return {row: one.label for row, one in entries if row is not None and one.label is not None}

    @property
    def groups(self) -> dict[int, str]:
        """Those that the list declares, in its ``group`` column."""
        cells = ((path, one.cells.get("group", "").strip()) for path, one in self.list.entries.items())
        return {
            self.row_of[path]: clean_label(group) for path, group in cells if group and path in self.row_of
        }

    @property
    def left_out(self) -> list[int]:
        entries = self.list.entries.items()
        return [self.row_of[path] for path, one in entries if one.is_left_out and path in self.row_of]

    @property
    def next_steps(self) -> tuple[str, str]:
        """What undoing and redoing would be about."""
        with self.lock:
            undo, redo = (steps[-1].what if steps else "" for steps in (self._undoable, self._redoable))
        return undo, redo

    def view(self, crop: Crop | None, intensity_range: tuple[float, float] | None) -> View:
        if self.model is None:
            return fit_view(self.paths[: self.count], size=None, crop=crop, intensity_range=intensity_range)
        view = self.model.model.config.view
        if crop not in (None, view.crop):
            raise FeatcombError("--model keeps the model's --crop. Leave out one of them.")
        return replace(view, intensity_range=intensity_range or view.intensity_range)

    def counted(self, unreadable: Iterable[int]) -> NDArray[np.bool_]:
        """Which images are in the folder, and are to have a label."""
        counted = np.arange(len(self.paths)) < self.count
        counted[[*self.left_out, *unreadable]] = False
        return counted

    def entry(self, row: int) -> Entry:
        return self.list.entries.get(self.paths[row], Entry())

    def entries_of_subfolders(self) -> dict[Path, Entry]:
        found = labels_of_subfolders(self.folder, self.task)
        names, labels = self.names, {}
        for text in sorted({label_text(one.label) for one in found.values()}):
            labels[text] = names.label(re.sub("[,;]", "|", text) if self.task.is_multilabel else text)
            names = names.with_those_of([labels[text]])
        return {
            path: Entry(labels[label_text(one.label)], cells={"split": one.split} if one.split else {})
            for path in self.paths
            if (one := found.get(path))
        }

    def take_subfolders(self) -> int:
        with self.lock:
            if entries := self.entries_of_subfolders():
                self._take(_Step("the labels from the subfolders' names", entries, self.names))
            return len(entries)

    def decide(self, rows: Sequence[int], label: str | None, *, left_out: bool = False) -> None:
        """With neither a label nor ``left_out``, the images are undecided again."""
        parsed = None if label is None or left_out else self.names.label(label)
        what = "leaving out" if left_out else "clearing" if parsed is None else f"“{label_text(parsed)}” for"
        what += f" {len(rows)} image(s)"
        self._change(what, rows, lambda one: replace(one, label=parsed, is_left_out=left_out))

    def draw(self, row: int, boxes: Sequence[Sequence[int]]) -> None:
        if self.task.is_multilabel and not self.entry(row).is_decided:  # Its row would say that it has none.
            raise FeatcombError("Give the image its tags first.")
        mask = ";".join(",".join(map(str, box)) for box in boxes)
        self._change("a box", [row], lambda one: replace(one, mask=mask))

    def rename(self, old: str | None, new: str | None) -> None:
        """Adds a name without ``old``, drops an unused one without ``new``, and merges if ``new`` exists."""
        with self.lock:
            self.follow_file()
            if old not in (None, *self.names.known) or not self.task.has_names:
                raise FeatcombError("There is no such name. It may have been changed in another tab.")
            entries = {path: one for path, one in self.list.entries.items() if old in names_in(one.label)}
            if old is None:
                name = self.names.spelled(new or "")
                self._take(_Step(f"adding “{name}”", {}, self.names.with_those_of([name])))
            elif new is not None:
                name = self.names.without(old).spelled(new)
                for path, one in entries.items():
                    entries[path] = replace(one, label=respelled(one.label or "", {old: name}))
                self._take(_Step(f"renaming “{old}”", entries, self.names.with_renamed(old, name)))
            elif entries or (
                self.model and old in (self.names.renamed.get(one, one) for one in self.model.classes)
            ):
                raise FeatcombError(f"“{old}” is in use. Merge it into another instead.")
            else:
                self._take(_Step(f"removing “{old}”", {}, self.names.without(old)))

    def replay(self, *, back: bool) -> list[int]:
        """Undoes or redoes a step, and gives the images that it was about."""
        source, sink = (self._undoable, self._redoable) if back else (self._redoable, self._undoable)
        with self.lock:
            self.follow_file()
            if not source:
                return []
            sink.append(self._apply(source[-1]))
            return [self.row_of[path] for path in source.pop().entries if path in self.row_of]

    def follow_file(self) -> None:
        """Takes up what another program has saved, which would otherwise be written over."""
        with self.lock:
            if self.list.was_edited:
                self.list.read()
                self._undoable.clear()
                self._redoable.clear()
                self._announce(self.names.with_those_of(one.label for one in self.list.entries.values()))

    def _change(self, what: str, rows: Sequence[int], change: Callable[[Entry], Entry]) -> None:
        with self.lock:
            self.follow_file()
            entries = {self.paths[row]: change(self.entry(row)) for row in rows}
            kept = {path: one if self._is_worth_a_row(one) else None for path, one in entries.items()}
            self._take(_Step(what, kept, self.names))

    def _is_worth_a_row(self, entry: Entry) -> bool:
        """Among tags, a row without a label would say that the image has none."""
        has_more = bool(entry.mask or entry.cells.keys() - {"path", "label", "mask", "reviewed"})
        return entry.is_decided or (has_more and not self.task.is_multilabel)

    def _take(self, step: _Step) -> None:
        self._undoable.append(self._apply(step))
        self._redoable.clear()

    def _apply(self, step: _Step) -> _Step:
        """Gives the step that takes it back."""
        entries = self.list.entries.copy()
        back = _Step(step.what, {path: entries.pop(path, None) for path in step.entries}, self.names)
        entries.update((path, one) for path, one in step.entries.items() if one)
        names = step.names.with_those_of(one.label for one in step.entries.values() if one)
        self.list.write(entries)
        if names != self.names or not self.version:
            names.save_beside(self.list.path)
        self._announce(names)
        return back

    def _announce(self, names: Names) -> None:
        self.names, self.version = names, self.version + 1
        self.changed.set()

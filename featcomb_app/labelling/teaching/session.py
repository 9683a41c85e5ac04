"""A person's decisions about a folder. Each is on the disk before it counts, and can be taken back."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from featcomb_app.datasets.examples import Label, Tags, clean_label, label_text
from featcomb_app.datasets.numerals import read_numbers
from featcomb_app.errors import FeatcombError
from featcomb_app.files import real, replacing
from featcomb_app.images.survey import fit_view
from featcomb_app.images.view import Crop, View
from featcomb_app.labelling.teaching.folder import labels_of_subfolders, shuffled_images
from featcomb_app.labelling.teaching.label_list import Entry, LabelList
from featcomb_app.presets import Task

if TYPE_CHECKING:
    from featcomb_app.model.predictor import Predictor

logger = logging.getLogger(__name__)

MOST_UNDONE = 1000
LONGEST_NAME = 200


class Settings(msgspec.Struct, frozen=True):
    """What the list has no place for. It is kept in a hidden file beside it, and no label depends on it."""

    task: Task | None = None
    #: The classes or the tags in the order of their keys, also those that no image has yet.
    names: tuple[str, ...] = ()
    #: What the names of the model that teaching started from have become.
    renamed: dict[str, str] = {}


@dataclass(frozen=True)
class _Step:
    what: str
    #: None takes an image's row away.
    entries: Mapping[Path, Entry | None]
    settings: Settings


def names_in(label: Label | None) -> Iterable[str]:
    return sorted(label.present) if isinstance(label, Tags) else [label] if isinstance(label, str) else []


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise FeatcombError(f"{folder} is not a folder. Give the folder of the images to label.")


class Session:
    """An image is known by its row in ``paths``. Those from ``count`` on lie outside the folder."""

    task: Task

    def __init__(
        self,
        folder: Path,
        labels: Path,
        task: Task | None,
        model: "Predictor | None" = None,
        *,
        confined: bool = True,
    ) -> None:
        check_folder(folder)
        self.folder, self.paths = real(folder), shuffled_images(real(folder), confined=confined)
        self.count, self._settings_path = len(self.paths), labels.with_name(f".{labels.name}.json")
        stored = Settings()
        with suppress(OSError, msgspec.DecodeError):
            if labels.exists():
                stored = msgspec.json.decode(self._settings_path.read_bytes(), type=Settings)
        # Good and anomaly are taught as two classes.
        tasks = [one for one in (task or stored.task, model and model.summary.task) if one]
        self.task, *others = ["classes" if one == "anomaly" else one for one in tasks] or ["classes"]
        if others not in ([], [self.task]):
            raise FeatcombError(
                f"The task is {self.task}, but the model's is {others[0]}. Leave out --model."
            )
        self.model, names = model, model.classes if model else []
        self.list = LabelList(real(labels.parent) / labels.name, self.folder, self.task)
        own = set(self.paths)
        self.paths += [
            path
            for path, one in self.list.entries.items()
            if one.label is not None and path not in own and path.is_file()
        ]
        self.in_path_order = np.argsort([str(path) for path in self.paths[: self.count]])
        self.row_of = {path: row for row, path in enumerate(self.paths)}
        self.settings = self._completed(stored, [stored.renamed.get(name, name) for name in names])
        self._undoable, self._redoable = deque[_Step](maxlen=MOST_UNDONE), deque[_Step]()
        self.lock, self.changed, self.version = threading.RLock(), threading.Event(), 0

    @property
    def labels(self) -> dict[int, Label]:
        entries = ((self.row_of.get(path), one) for path, one in self.list.entries.items())
        return {row: one.label for row, one in entries if row is not None and one.label is not None}

    @property
    def left_out(self) -> list[int]:
        entries = self.list.entries.items()
        return [self.row_of[path] for path, one in entries if one.is_left_out and path in self.row_of]

    @property
    def next_steps(self) -> tuple[str, str]:
        """What undoing and redoing would be about."""
        with self.lock:
            return "".join(step.what for step in list(self._undoable)[-1:]), "".join(
                step.what for step in list(self._redoable)[-1:]
            )

    def view(self, crop: Crop | None, intensity_range: tuple[float, float] | None) -> View:
        if self.model is None:
            return fit_view(self.paths[: self.count], size=None, crop=crop, intensity_range=intensity_range)
        view = self.model.model.recipe.view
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
        labels = {
            text: self.parsed(text) for text in sorted({label_text(one.label) for one in found.values()})
        }
        return {
            path: Entry(labels[label_text(one.label)], cells={"split": one.split} if one.split else {})
            for path in self.paths
            if (one := found.get(path))
        }

    def take_subfolders(self) -> int:
        with self.lock:
            if entries := self.entries_of_subfolders():
                self._take(_Step("the labels from the subfolders' names", entries, self.settings))
            return len(entries)

    def decide(self, rows: Sequence[int], label: str | None, *, left_out: bool = False) -> None:
        """With neither a label nor ``left_out``, the images are undecided again."""
        parsed = None if label is None or left_out else self.parsed(label)
        what = "leaving out" if left_out else "clearing" if parsed is None else f"“{label_text(parsed)}” for"
        self._change(
            f"{what} {len(rows)} image(s)",
            rows,
            lambda one: replace(
                one,
                label=parsed,
                is_left_out=left_out,
            ),
        )

    def draw(self, row: int, boxes: Sequence[Sequence[int]]) -> None:
        if self.task == "tags" and not self.entry(row).is_decided:  # Its row would say that it has none.
            raise FeatcombError("Give the image its tags first.")
        mask = ";".join(",".join(map(str, box)) for box in boxes)
        self._change("a box", [row], lambda one: replace(one, mask=mask))

    def rename(self, old: str | None, new: str | None) -> None:
        """Adds a name without ``old``, drops an unused one without ``new``, and merges if ``new`` exists."""
        with self.lock:
            self.follow_file()
            settings, name = self.settings, new and self._name(new, other_than=old)
            if old not in (None, *settings.names) or self.task == "number" or not (old or name):
                raise FeatcombError("There is no such name. It may have been changed in another tab.")
            entries = {path: one for path, one in self.list.entries.items() if old in names_in(one.label)}
            if not name and (entries or (self.model and old in self.model.classes)):
                raise FeatcombError(f"“{old}” is in use. Merge it into another instead.")
            for path, one in entries.items():
                kept = {*names_in(one.label), name} - {old}
                entries[path] = replace(
                    one, label=Tags(frozenset(filter(None, kept))) if self.task == "tags" else name
                )
            names = (
                [*settings.names, name]
                if name in settings.names or not old
                else [name if one == old else one for one in settings.names]
            )
            names = [one for one in dict.fromkeys(names) if one and (one != old or one == name)]
            renamed = settings.renamed
            if old and name:
                renamed = {old: name} | {
                    first: name if last == old else last for first, last in renamed.items()
                }
            what = f"renaming “{old}”" if old and name else f"removing “{old}”" if old else f"adding “{name}”"
            self._take(_Step(what, entries, Settings(self.task, tuple(filter(None, names)), renamed)))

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
                self._announce(self._completed(self.settings))

    def parsed(self, text: str) -> Label:
        if self.task == "number":
            return read_numbers([(text, "The label")])[0]
        if self.task == "tags":
            return Tags(frozenset(self._name(tag) for tag in text.split("|") if tag.strip()))
        return self._name(text)

    def _name(self, text: str, other_than: str | None = None) -> str:
        """As it is spelled already, since training takes names that differ only in case for one."""
        name = clean_label(text)
        known = [
            one for one in self.settings.names if one.casefold() == name.casefold() and one != other_than
        ]
        if known:
            return name if name in known else known[0]
        if (
            not name.strip()
            or len(name) > LONGEST_NAME
            or min(name) < " "
            or ("|" in name and self.task == "tags")
        ):
            raise FeatcombError(f"A name needs 1 to {LONGEST_NAME} characters on one line, and a tag no |.")
        return name

    def _change(self, what: str, rows: Sequence[int], change: Callable[[Entry], Entry]) -> None:
        with self.lock:
            self.follow_file()
            entries = {self.paths[row]: change(self.entry(row)) for row in rows}
            kept = {path: one if self._is_worth_a_row(one) else None for path, one in entries.items()}
            self._take(_Step(what, kept, self.settings))

    def _is_worth_a_row(self, entry: Entry) -> bool:
        """Among tags, a row without a label would say that the image has none."""
        has_more = bool(entry.mask or entry.cells.keys() - {"path", "label", "mask", "reviewed"})
        return entry.is_decided or (has_more and self.task != "tags")

    def _take(self, step: _Step) -> None:
        self._undoable.append(self._apply(step))
        self._redoable.clear()

    def _apply(self, step: _Step) -> _Step:
        """Gives the step that takes it back."""
        entries = self.list.entries.copy()
        back = _Step(step.what, {path: entries.pop(path, None) for path in step.entries}, self.settings)
        entries.update((path, one) for path, one in step.entries.items() if one)
        settings = self._completed(step.settings, entries=filter(None, step.entries.values()))
        self.list.write(entries)
        try:
            if settings != self.settings or not self._settings_path.exists():
                with replacing(self._settings_path) as file:
                    file.write(msgspec.json.encode(settings))
        except FeatcombError as error:
            logger.warning("%s", error)
        self._announce(settings)
        return back

    def _completed(
        self, settings: Settings, more: Iterable[str] = (), entries: Iterable[Entry] | None = None
    ) -> Settings:
        """With every name that is in use."""
        used = {
            name
            for one in (self.list.entries.values() if entries is None else entries)
            for name in names_in(one.label)
        }
        return Settings(
            self.task, tuple(dict.fromkeys([*settings.names, *more, *sorted(used)])), settings.renamed
        )

    def _announce(self, settings: Settings) -> None:
        self.settings, self.version = settings, self.version + 1
        self.changed.set()

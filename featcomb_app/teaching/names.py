"""The task of a session, and its classes or tags. No label depends on their file."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from featcomb_app.errors import FeatcombError
from featcomb_app.files import replacing
from featcomb_app.presets import TaskName
from featcomb_app.tasks.labels import Label, clean_label, names_in, respelled
from featcomb_app.tasks.registry import CLASSES, TASKS, task_named

logger = logging.getLogger(__name__)

LONGEST_NAME = 200


class Names(msgspec.Struct, frozen=True):
    task: TaskName
    #: In the order of their keys, also those that no image has yet.
    known: tuple[str, ...] = ()
    #: What the names of the model that teaching started from have become.
    renamed: dict[str, str] = {}

    @classmethod
    def beside(cls, labels: Path, task: TaskName | None, model_task: TaskName | None) -> Self:
        """As they were saved with a list, if they are for this task."""
        stored = None
        with suppress(OSError, msgspec.DecodeError):
            stored = msgspec.json.decode(_file(labels).read_bytes(), type=cls) if labels.exists() else None
        asked = filter(None, [task or (stored.task if stored else None), model_task])
        tasks = [task_named(name).labelled_as.name for name in asked] or [CLASSES.name]
        if tasks[0] != tasks[-1]:
            raise FeatcombError(f"The task is {tasks[0]}, but the model's is {tasks[1]}. Leave out --model.")
        return stored if stored and stored.task == tasks[0] else cls(tasks[0])

    def save_beside(self, labels: Path) -> None:
        try:
            with replacing(_file(labels)) as file:
                file.write(msgspec.json.encode(self))
        except FeatcombError as error:
            logger.warning("%s", error)

    def with_those_of(self, labels: Iterable[Label | None]) -> Self:
        used = sorted({name for label in labels for name in names_in(label)})
        return replace(self, known=tuple(dict.fromkeys([*self.known, *used])))

    def without(self, name: str) -> Self:
        return replace(self, known=tuple(one for one in self.known if one != name))

    def with_renamed(self, old: str, new: str) -> Self:
        """A new name takes the old one's key. One that exists keeps its own."""
        others = self.without(old).known
        known = others if new in others else tuple(new if one == old else one for one in self.known)
        earlier = {first: new if last == old else last for first, last in self.renamed.items()}
        return replace(self, known=known, renamed={old: new} | earlier)

    def label(self, text: str) -> Label:
        (label,) = TASKS[self.task].parse([(text, "The label")], self.known)
        return respelled(label, {name: self.spelled(name) for name in names_in(label)})

    def spelled(self, text: str) -> str:
        """As it is known already, since training takes names that differ only in case for one."""
        name = clean_label(text)
        if same := [one for one in self.known if one.casefold() == name.casefold()]:
            return name if name in same else same[0]
        if not name.strip() or len(name) > LONGEST_NAME or min(name) < " ":
            raise FeatcombError(f"A name needs 1 to {LONGEST_NAME} characters, on one line.")
        if set(name) & set(TASKS[self.task].separators):
            raise FeatcombError("In a list, | , and ; stand between tags. Choose a name without them.")
        return name


def _file(labels: Path) -> Path:
    return labels.with_name(f".{labels.name}.json")

"""What advice consists of, and the files and commands that it can name."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from featcomb_app.model.summary import TrainingSummary
from featcomb_app.presets import TaskName
from featcomb_app.tasks.registry import TASKS

MOST_STEPS = 2

#: A path stays a path until it is shown, since a page's paths start at the page.
Words = tuple[str | Path, ...]


@dataclass(frozen=True)
class Step:
    text: str
    command: Words = ()

    def command_line(self, path_of: Callable[[str], str] = str) -> str:
        def written(path: Path) -> str:
            text = path_of(path.as_posix())
            return f"./{text}" if text.startswith("-") else text

        return shlex.join(written(word) if isinstance(word, Path) else word for word in self.command)


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    #: Reads on from the value.
    detail: str = ""


@dataclass(frozen=True)
class Advice:
    figure: Figure
    #: What the figure leaves out, to be shown right beside it.
    caveats: list[str]
    #: Sentences.
    verdict: list[str]
    steps: list[Step]


def advice(figure: Figure, caveats: Iterable[str], verdict: Iterable[str], steps: Iterable[Step]) -> Advice:
    """``steps`` come the most urgent first, and only the first few are given. Empty sentences are dropped."""
    return Advice(figure, list(filter(None, caveats)), list(filter(None, verdict)), list(steps)[:MOST_STEPS])


def task_option(name: TaskName) -> Words:
    """What another command needs to read the same labels. Classes are the default."""
    return () if TASKS[name].has_classes else ("--task", name)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """What a command was given. In the commands that advice suggests, capitals stand for what is unknown."""

    model: Path | None = None
    #: What the model's training found.
    trained: TrainingSummary | None = None
    data: tuple[Path, ...] = ()
    against: Path | None = None
    #: The options by which another command reads the same data in the same way.
    options: Words = ()
    #: The label file or the clean list, and the page, that are written.
    output: Path | None = None
    report: Path | None = None

    def audit_command(self, *more: str) -> Words:
        return "featcomb", "audit", *(self.data or ["DATA"]), *self.options, *more

    def model_command(self, name: str, *more: str) -> Words:
        return "featcomb", name, self.model or "MODEL", *more

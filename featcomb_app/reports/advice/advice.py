"""What advice consists of."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from featcomb_app.presets import TaskName
from featcomb_app.reports.context import Words
from featcomb_app.tasks.registry import TASKS

MOST_STEPS = 2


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

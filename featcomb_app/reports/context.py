"""What advice and pages need to know beyond their results: what the command was given."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from featcomb_app.datasets.examples import Decision
from featcomb_app.files import absolute, relative_path
from featcomb_app.images.view import View
from featcomb_app.model.contents import Model
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.tasks.labels import escape_undecodable
from featcomb_app.tasks.registry import CLASSES
from featcomb_app.tasks.task import Task

#: A path stays a path until it is shown, since a page's paths start at the page.
Words = tuple[str | Path, ...]


@dataclass(frozen=True, kw_only=True)
class Context:
    """In the commands that advice suggests, capitals stand for what is unknown."""

    model: Path | None = None
    trained: TrainingSummary | None = None
    data: tuple[Path, ...] = ()
    against: Path | None = None
    #: The options by which another command reads the same data in the same way.
    options: Words = ()
    #: The label file or the clean list, and the page, that are written.
    output: Path | None = None
    report: Path | None = None
    #: Pictures show what this sees.
    view: View | None = None
    task: Task = CLASSES
    #: Those of earlier rounds, which the page's corrections add to.
    decisions: tuple[Decision, ...] = ()
    #: Those that the terminal showed.
    warnings: tuple[str, ...] = ()

    def with_model(self, model: Model) -> Self:
        view, decisions = model.config.view, model.decisions
        return replace(self, trained=model.summary, view=view, task=model.task, decisions=decisions)

    def audit_command(self, *more: str) -> Words:
        return "featcomb", "audit", *(self.data or ["DATA"]), *self.options, *more

    def model_command(self, name: str, *more: str) -> Words:
        return "featcomb", name, self.model or "MODEL", *more

    @property
    def folder(self) -> Path:
        """A page's paths start in its own folder, so that they follow a project that is moved."""
        return self.report.parent if self.report else Path()

    def path_of(self, file: str | Path) -> str:
        return escape_undecodable(relative_path(file, self.folder))

    def without_absolute_paths(self, message: str) -> str:
        """A page gets passed on, and should not tell of the folders that it was written in."""
        home = absolute(self.folder)
        folders = [home, *home.parents]
        routes = {str(up).rstrip(os.sep) + os.sep: "../" * steps for steps, up in enumerate(folders)}
        starts = "|".join(map(re.escape, routes))
        return re.sub(rf"""(?<![^\s('"])({starts})(?=\S)""", lambda match: routes[match[1]], message)

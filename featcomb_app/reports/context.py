"""What a page needs to know beyond its results."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from featcomb_app.datasets.examples import Decision
from featcomb_app.files import absolute, relative_path
from featcomb_app.images.view import View
from featcomb_app.model.contents import Model
from featcomb_app.reports.advice.advice import Inputs
from featcomb_app.tasks.labels import escape_undecodable
from featcomb_app.tasks.registry import CLASSES
from featcomb_app.tasks.task import Task


@dataclass(frozen=True, kw_only=True)
class PageContext:
    #: Where the page is written. Its paths start there, so that they follow a project that is moved.
    folder: Path = Path()
    #: The folder or the list that the page is about.
    subject: Path = Path()
    #: Pictures show what this sees.
    view: View | None = None
    task: Task = CLASSES
    #: Those of earlier rounds, which the page's corrections add to.
    decisions: tuple[Decision, ...] = ()
    inputs: Inputs = field(default_factory=Inputs)
    #: Those that the terminal showed.
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, inputs: Inputs, **fields: Any) -> Self:
        folder = inputs.report.parent if inputs.report else Path()
        return cls(folder=folder, subject=next(iter(inputs.data), Path()), inputs=inputs, **fields)

    @classmethod
    def of_model(cls, model: Model, inputs: Inputs) -> Self:
        inputs = replace(inputs, trained=model.summary)
        return cls.of(inputs, view=model.config.view, task=model.task, decisions=model.decisions)

    def path_of(self, file: str | Path) -> str:
        return escape_undecodable(relative_path(file, self.folder))

    def without_absolute_paths(self, message: str) -> str:
        """A page gets passed on, and should not tell of the folders that it was written in."""
        home = absolute(self.folder)
        routes = {
            str(up).rstrip(os.sep) + os.sep: "../" * steps for steps, up in enumerate([home, *home.parents])
        }
        starts = "|".join(map(re.escape, routes))
        return re.sub(rf"""(?<![^\s('"])({starts})(?=\S)""", lambda match: routes[match[1]], message)

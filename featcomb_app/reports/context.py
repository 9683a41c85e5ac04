"""What a page needs to know beyond its results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from featcomb_app.datasets.examples import Decision, escape_undecodable
from featcomb_app.files import relative_path
from featcomb_app.images.view import View
from featcomb_app.model.contents import Model
from featcomb_app.presets import Task


@dataclass(frozen=True, kw_only=True)
class PageContext:
    #: Where the page is written. Its paths start there, so that they follow a project that is moved.
    folder: Path = Path()
    #: The folder or the list that the page is about.
    subject: Path = Path()
    #: Pictures show what this sees.
    view: View | None = None
    task: Task = "classes"
    #: Those of earlier rounds, which the page's corrections add to.
    decisions: tuple[Decision, ...] = ()

    @classmethod
    def of_model(cls, model: Model, page: Path | None, subject: Path) -> Self:
        view, task, folder = model.recipe.view, model.summary.task, page.parent if page else Path()
        return cls(folder=folder, subject=subject, view=view, task=task, decisions=model.decisions)

    def path_of(self, file: str) -> str:
        return escape_undecodable(relative_path(file, self.folder))

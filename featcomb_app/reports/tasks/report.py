"""What the reports need from each task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports.advice.advice import Figure, Step
from featcomb_app.reports.context import Context
from featcomb_app.reports.tables import Table
from featcomb_app.text import counted, listed

MOST_MISTAKES = 120
#: A class or a tag is weak if less of it than this is found.
WEAK = 0.9


@dataclass(frozen=True)
class Findings:
    figure: Figure
    caveats: list[str]
    verdict: list[str]
    #: The weakest class or tag, if any is weak.
    weakest: str = ""


class TaskReport(ABC):
    """``result`` is the task's own kind of evaluation."""

    #: The evaluation's page.
    template: ClassVar[str]

    @abstractmethod
    def of_training(self, summary: TrainingSummary) -> Findings | None:
        """None if nothing could be held out."""

    @abstractmethod
    def of_evaluation(self, result: Any, context: Context) -> Findings: ...

    def left_out(self, result: Any) -> str:
        """The sentence about labels that the model never saw."""
        names = listed(
            f"{name} ({counted(count, 'image')})" for name, count in result.unknown_classes.items()
        )
        return f"Left out: {names}, which the model never saw."

    def steps(self, result: Any, weakest: str, where: str) -> Iterator[Step]:
        """After an evaluation. ``where`` says how to see the mistakes."""
        if weakest:
            yield Step(f"Add training images of {weakest}.")
        if result.mistakes:
            yield Step(f"Look at the surest mistakes, where the label may be what is wrong. {where}")

    def facts(self, result: Any) -> list[str]:
        """For the terminal, as are the ``tables``."""
        return []

    def tables(self, result: Any) -> list[Table]:
        return []

    def worst(self, result: Any) -> Sequence[Any]:
        """The images that the page shows."""
        return result.mistakes[:MOST_MISTAKES]

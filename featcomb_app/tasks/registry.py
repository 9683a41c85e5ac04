"""The tasks, by the names that users give and that models store."""

from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.classes import AnomalyDetection, Classification
from featcomb_app.tasks.number import Regression
from featcomb_app.tasks.tags import MultiLabel
from featcomb_app.tasks.task import Task

CLASSES = Classification()
TASKS: dict[str, Task] = {
    task.name: task for task in (CLASSES, MultiLabel(), Regression(), AnomalyDetection())
}


def task_named(name: object) -> Task:
    if not isinstance(name, str) or name not in TASKS:
        raise FeatcombError(f"There is no task called {name!r}. Choose from {', '.join(TASKS)}.")
    return TASKS[name]

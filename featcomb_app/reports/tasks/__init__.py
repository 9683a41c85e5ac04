"""How each task's results are put into words, tables and a page. ``report`` says what one provides."""

from featcomb_app.presets import TaskName
from featcomb_app.reports.tasks.classes import AnomalyReport, ClassReport
from featcomb_app.reports.tasks.number import NumberReport
from featcomb_app.reports.tasks.report import TaskReport
from featcomb_app.reports.tasks.tags import TagReport

REPORTS: dict[TaskName, TaskReport] = {
    "classes": ClassReport(),
    "tags": TagReport(),
    "number": NumberReport(),
    "anomaly": AnomalyReport(),
}

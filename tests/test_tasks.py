import re
from pathlib import Path
from typing import get_args

import pytest

import featcomb_app
from featcomb_app.presets import TaskName
from featcomb_app.reports.tasks import REPORTS
from featcomb_app.tasks.labels import label_text
from featcomb_app.tasks.registry import TASKS

SOURCE = Path(featcomb_app.__file__).parent


def test_every_task_is_in_each_table():
    assert set(get_args(TaskName)) == set(TASKS) == set(REPORTS)
    scripts = (SOURCE / "web/static/tasks.js").read_text(encoding="utf-8")
    assert all(f"{task.labelled_as.name}: new " in scripts for task in TASKS.values())


def test_nothing_compares_a_tasks_name():
    name = f"""["']({"|".join(TASKS)})["']"""
    comparison = re.compile(rf"([=!]==?|\bin [(\[{{])\s*{name}|{name}\s*[=!]=")
    found = [
        f"{path.name}: {line.strip()}"
        for path in SOURCE.rglob("*")
        if path.suffix in (".py", ".js", ".html")
        for line in path.read_text(encoding="utf-8").splitlines()
        if comparison.search(line) and "typeof" not in line
    ]
    assert found == []


@pytest.mark.parametrize(
    ("task", "cell", "text"),
    [
        ("classes", " cat ", "cat"),
        ("tags", "rust | miner", "miner|rust"),
        ("tags", "", ""),
        ("number", "1,50", "1.5"),
    ],
)
def test_a_label_is_parsed_formatted_and_parsed_again(task, cell, text):
    (label,) = TASKS[task].parse([(cell, "line 2")])
    assert label_text(label) == text and TASKS[task].parse([(text, "line 2")]) == [label]

"""The presets and the tasks, apart from the numeric libraries so that the command's help can list them."""

from typing import Literal, get_args

Preset = Literal["default", "paper", "fast"]
PRESETS = get_args(Preset)
Task = Literal["classes", "tags", "number", "anomaly"]
TASKS = get_args(Task)

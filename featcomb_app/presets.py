"""The names of the presets and the tasks, which the command's help lists without any numeric library."""

from typing import Literal, get_args

Preset = Literal["default", "paper", "fast"]
PRESETS = get_args(Preset)
TaskName = Literal["classes", "tags", "number", "anomaly"]

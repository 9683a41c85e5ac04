"""The names of the presets, apart from the numeric libraries so that the command's help can list them."""

from typing import Literal, get_args

Preset = Literal["default", "paper", "fast"]
PRESETS = get_args(Preset)

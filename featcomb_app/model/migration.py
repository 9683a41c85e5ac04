"""Each format's settings and arrays, as the next format would hold the same model."""

from typing import Any

import msgspec
import numpy as np

from featcomb_app.model.layout import Arrays
from featcomb_app.model.summary import TrainingSummary


def _from_format_1(settings: Any, arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Format 1 knew only its stored images. What else format 2 added has defaults that change nothing."""
    strata = settings["stored_labels"]
    migrated = {name: settings[name] for name in ("view", "networks", "parts", "familiarity", "summary")} | {
        "novelty_parts": settings["lookout_parts"],
        "stored_images": list(range(len(strata))),
        "stored_strata": strata,
        "calibration": {
            "kind": "classes",
            "sharpness": settings["sharpness"],
            "offsets": arrays["offsets"].tolist(),
        },
        "names": settings["stored_names"],
        "labels": [settings["summary"]["classes"][stratum] for stratum in strata],
        "crowded": [],
        "inspector": None,
        "conditions": None,
        "decisions": [],
    }
    renamed = {
        name.replace("lookout/", "novelty/") if name.startswith("lookout/") else name: array
        for name, array in arrays.items()
    }
    return migrated, renamed | {"fingerprints": np.zeros((0, 0), np.uint8)}


def _from_format_2(settings: Any, arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Format 2 kept its decision rule in the summary, and gave an anomaly model an empty classifier."""
    summary = msgspec.convert(settings["summary"], TrainingSummary)
    rule: dict[str, Any] = {"kind": "plain"}
    if figures := summary.inspection:
        good, fusion = summary.classes.index(str(summary.good_label)), msgspec.to_builtins(figures.joining)
        rule = {"kind": "inspection", "good": good, "threshold": figures.bar, "fusion": fusion}
    names = "parts", "novelty_parts", "stored_images", "stored_strata", "calibration", "familiarity"
    head = {name: settings[name] for name in names} if settings["parts"] else None
    return settings | {"head": head, "rule": rule}, arrays


#: By the format that they start from.
MIGRATIONS = {1: _from_format_1, 2: _from_format_2}

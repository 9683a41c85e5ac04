"""A file of an earlier format, as today's format would hold the same model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def from_format_1(settings: Any, arrays: dict[str, NDArray]) -> tuple[dict[str, Any], dict[str, NDArray]]:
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

"""Features of the place where a finder's map peaks: a close look is one more view of the image."""

from dataclasses import replace

import numpy as np

from extractors.errors import FeatureError
from extractors.feature import Feature
from extractors.frame import Frame

CLOSE_PREFIX = "close:"
PEAK = "peak"
#: Those of a preset's features that are also tried on the window.
WORTH_A_CLOSE_LOOK = (
    *(
        "sift_fv_mirror",
        "sift_fv_rot",
        "sift_cov",
        "patch_fv_mirror",
        "patch_fv_rot",
        "patch_cov",
        "gist",
        "gvh",
    ),
    *(
        "lbp_multi",
        "hog180",
        "colour",
        "colour_cov",
        "quick_fv_mirror",
        "quick_cov",
        "gvh_whole",
        "channel_cov",
    ),
)


def _close_look(frame: Frame) -> tuple[Frame, float]:
    if frame.close_look is None:
        raise FeatureError(
            "close: features and peak are added by training, where a finder pays. Leave them out."
        )
    return frame.close_look


def on_window(feature: Feature) -> Feature:
    """It shares the feature's vocabularies, but none of its steps."""
    return replace(
        feature,
        description=f"{feature.description} (close look)",
        compute=lambda frame: feature.compute(_close_look(frame)[0]),
        steps=("finder", *(f"close {step}" for step in feature.steps)),
    )


def needs_finder(name: str) -> bool:
    return name == PEAK or name.startswith(CLOSE_PREFIX)


def with_close_looks(names: list[str]) -> list[str]:
    chosen = [name for name in names if name in WORTH_A_CLOSE_LOOK] or [
        name for name in names if ":" not in name
    ][:3]
    return [*names, PEAK, *(CLOSE_PREFIX + name for name in chosen)]


PEAK_STRENGTH = Feature(
    "how much the oddest place stands out",
    lambda frame: np.array([12 * _close_look(frame)[1] - 6]),
    ("finder",),
    "euclidean",
)

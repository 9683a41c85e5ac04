"""Features of the region-of-interest crop at a heatmap's peak. The crop is one more view of the image."""

from dataclasses import replace

import numpy as np

from extractors.errors import FeatureError
from extractors.feature import Feature
from extractors.frame import Frame

CROP_PREFIX = "close:"
PEAK = "peak"
#: Those of a preset's features that are also tried on the crop.
TRIED_ON_CROPS = {
    *("sift_fv_mirror", "sift_fv_rot", "sift_cov", "patch_fv_mirror", "patch_fv_rot", "patch_cov"),
    *("gist", "gvh", "lbp_multi", "hog180", "colour", "colour_cov"),
    *("quick_fv_mirror", "quick_cov", "gvh_whole", "channel_cov"),
}


def _crop(frame: Frame) -> tuple[Frame, float]:
    if frame.crop is None:
        raise FeatureError("Training adds close: features and peak where they help. Leave them out.")
    return frame.crop


def on_crop(feature: Feature) -> Feature:
    """It shares the feature's vocabularies, but none of its steps."""
    return replace(
        feature,
        description=f"{feature.description} (region of interest)",
        compute=lambda frame: feature.compute(_crop(frame)[0]),
        steps=("localiser", *(f"crop {step}" for step in feature.steps)),
    )


def needs_localiser(name: str) -> bool:
    return name == PEAK or name.startswith(CROP_PREFIX)


def with_crop_features(names: list[str]) -> list[str]:
    chosen = [name for name in names if name in TRIED_ON_CROPS]
    chosen = chosen or [name for name in names if ":" not in name][:3]
    return [*names, PEAK, *(CROP_PREFIX + name for name in chosen)]


PEAK_STRENGTH = Feature(
    "the strength of the heatmap's peak",
    lambda frame: np.array([12 * _crop(frame)[1] - 6]),
    ("localiser",),
    "euclidean",
)

"""Features of a stack's channels: any gray feature on one of them, and how they all vary together."""

from dataclasses import replace

import numpy as np

from extractors.arrays import Floats
from extractors.feature import Feature
from extractors.frame import MOST_CHANNELS, Frame, channel, shrunk

#: Gray levels of noise, below which differences are not magnified by the logarithms.
_FLOOR = 2


def on_channel(feature: Feature, number: int) -> Feature:
    """It shares the feature's vocabularies, but none of its steps."""
    return replace(
        feature,
        description=f"{feature.description} (channel {number})",
        compute=lambda frame: feature.compute(frame.shared(channel, number)),
        steps=tuple(f"{step} @{number}" for step in feature.steps),
    )


def channel_statistics(frame: Frame) -> Floats:
    """The logarithms of the channels' means and of their covariance, padded to the most channels.

    Ratios of bands, and stains that lie in the same places, show here and in no single channel.
    """
    planes = np.moveaxis(np.atleast_3d(frame.pixels), 2, 0)
    values = np.zeros((MOST_CHANNELS, planes[0].size // 4))
    for row, plane in zip(values, planes, strict=False):
        row[:] = shrunk(np.ascontiguousarray(plane), 2, least=2).ravel()
    spreads, directions = np.linalg.eigh(np.cov(values))
    logarithm = (directions * np.log1p(np.maximum(spreads, 0) / _FLOOR**2)) @ directions.T
    means = np.log1p(values.mean(axis=1) / _FLOOR)
    return np.concatenate([means, logarithm[np.triu_indices(MOST_CHANNELS)] / 2], dtype=np.float32)


STACK = {
    "channel_cov": Feature(
        "how bright the channels are, and which go together", channel_statistics, ("channels",), "euclidean"
    )
}

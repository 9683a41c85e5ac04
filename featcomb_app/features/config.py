"""Pixels to packed features: the one path that training and prediction share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels
from extractors.frame import Frame, Vocabulary
from extractors.names import feature
from featcomb_app.features.networks import Weights, open_network
from featcomb_app.features.regions import RoiCrop
from featcomb_app.images.view import View

#: One image's packed features, by name.
Features = dict[str, NDArray]
#: Gives one feature of several images. Only one is asked for at a time, as each may be large.
Reader = Callable[[str], NDArray]
#: A network's features for a grid of patches that covers the pixels: (rows, columns, depth).
Patches = Callable[[Pixels], NDArray]


@dataclass(frozen=True)
class FeatureConfig:
    """Everything besides an image that its features depend on."""

    view: View
    vocabularies: Mapping[str, Vocabulary] = field(default_factory=dict)
    networks: Mapping[str, Weights] = field(default_factory=dict)

    @property
    def patches(self) -> Patches | None:
        """The first network's features of each place, which a defect localiser may use."""
        weights = next(iter(self.networks.values()), None)
        return (lambda pixels: open_network(weights).patches([pixels])[0]) if weights else None

    def extract(
        self, images: Sequence[Pixels], names: Sequence[str], crops: Sequence[RoiCrop] = ()
    ) -> list[Features]:
        embeddings = {
            name: open_network(self.networks[name]).embed(images)
            for name in names
            if name in self.networks and images
        }
        rows = []
        for number, pixels in enumerate(images):
            frame = Frame(pixels, self.vocabularies)
            frame.embeddings = {name: batch[number] for name, batch in embeddings.items()}
            if crops:
                frame.crop = Frame(crops[number].pixels, self.vocabularies), crops[number].strength
            rows.append({name: feature(name).pack(feature(name).compute(frame)) for name in names})
        return rows

    def arrays(self) -> dict[str, NDArray]:
        return {
            f"{name}/{part}": array
            for name, parts in self.vocabularies.items()
            for part, array in parts.items()
        }

    @staticmethod
    def vocabularies_in(arrays: Mapping[str, NDArray]) -> dict[str, dict[str, NDArray]]:
        """The inverse of ``arrays``."""
        found: dict[str, dict[str, NDArray]] = {}
        for key, array in arrays.items():
            name, _, part = key.partition("/")
            found.setdefault(name, {})[part] = array
        return found


def stacked(rows: Sequence[Features], names: Iterable[str]) -> Features:
    """The features of several images as one array a feature."""
    return {name: np.array([row[name] for row in rows]) for name in names}

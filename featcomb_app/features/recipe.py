"""Pixels to packed features: the one path that training and prediction share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Pixels
from extractors.frame import Frame, Vocabulary
from extractors.names import feature
from featcomb_app.features.experts import Patches
from featcomb_app.features.inspector import CloseLook, Inspector
from featcomb_app.features.networks import Weights, open_network
from featcomb_app.images.view import View

#: One image's packed features, by name.
Features = dict[str, NDArray]
#: Gives one feature of several images. Only one is asked for at a time, as each may be large.
Reader = Callable[[str], NDArray]


@dataclass(frozen=True)
class Recipe:
    """Everything besides an image that its features depend on."""

    view: View
    vocabularies: Mapping[str, Vocabulary] = field(default_factory=dict)
    networks: Mapping[str, Weights] = field(default_factory=dict)
    inspector: Inspector | None = None

    @property
    def patches(self) -> Patches | None:
        """The first network's features of each place, which a finder may use."""
        weights = next(iter(self.networks.values()), None)
        return (lambda pixels: open_network(weights).patches([pixels])[0]) if weights else None

    def extract(
        self, images: Sequence[Pixels], names: Sequence[str], looks: Sequence[CloseLook] = ()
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
            if looks:
                frame.close_look = Frame(looks[number].window, self.vocabularies), looks[number].strength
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

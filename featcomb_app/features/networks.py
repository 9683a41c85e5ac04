"""Which pretrained weights a model was trained with, and finding the same ones again."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from extractors import pretrained
from extractors.names import NETWORK_PREFIX
from featcomb_app.errors import FeatcombError


@dataclass(frozen=True)
class Weights:
    #: The network's name on the hub or, with no revision, its folder.
    location: str
    revision: str | None
    digest: str


def fetch(name: str) -> tuple[str, Weights]:
    """The weights for an ``hf:`` feature that the user named, and the feature's name free of any path."""
    pretrained.require_libraries()
    location = name.removeprefix(NETWORK_PREFIX)
    if (folder := Path(location).expanduser().resolve()).is_dir():
        return NETWORK_PREFIX + folder.name, Weights(str(folder), None, pretrained.weights_digest(folder))
    folder = pretrained.download(location)
    return name, Weights(location, folder.name, pretrained.weights_digest(folder))


_opening = threading.Lock()


def open_network(weights: Weights) -> pretrained.Network:
    """Never downloads: a model file alone must not start one."""
    with _opening:
        return _open_network(weights)


@lru_cache(maxsize=8)
def _open_network(weights: Weights) -> pretrained.Network:
    pretrained.require_libraries()
    is_folder = weights.revision is None
    folder = (
        Path(weights.location)
        if is_folder
        else pretrained.downloaded(weights.location, str(weights.revision))
    )
    if pretrained.weights_digest(folder) != weights.digest:
        raise FeatcombError(
            f"The weights at {weights.location} are not those that the model was trained with. "
            "Restore them, or train again."
        )
    return pretrained.Network(folder)

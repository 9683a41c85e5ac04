"""Which pretrained weights a model was trained with, and finding the same ones again."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from extractors.names import NETWORK_PREFIX
from extractors.networks import files, pretrained
from featcomb_app.errors import FeatcombError


@dataclass(frozen=True)
class Weights:
    #: The network's name on the hub or, with no revision, its folder.
    location: str
    revision: str | None
    digest: str
    #: Whether the network's own processor prepares the images. In models of format 1 it does not.
    own_processor: bool = False


def fetch(name: str) -> tuple[str, Weights]:
    """The weights for an ``hf:`` feature that the user named, and the feature's name free of any path."""
    pretrained.require_libraries()
    location = name.removeprefix(NETWORK_PREFIX)
    if (folder := Path(location).expanduser().resolve()).is_dir():
        return NETWORK_PREFIX + folder.name, _weights(str(folder), None, folder)
    folder = files.download(location)
    return name, _weights(location, folder.name, folder)


def _weights(location: str, revision: str | None, folder: Path) -> Weights:
    digest = files.weights_digest(folder, own_processor=True)
    return Weights(location, revision, digest, own_processor=True)


def runtime_identity() -> str:
    """What a network's output depends on, besides its weights and the image. It imports PyTorch."""
    from importlib.metadata import version

    pretrained.require_libraries()
    device, precision = pretrained.hardware()
    return f"torch {version('torch')} transformers {version('transformers')} {device} {precision}"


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
        Path(weights.location) if is_folder else files.downloaded(weights.location, str(weights.revision))
    )
    if files.weights_digest(folder, own_processor=weights.own_processor) != weights.digest:
        raise FeatcombError(
            f"The weights at {weights.location} are not those that the model was trained with. "
            "Restore them, or train again."
        )
    return pretrained.Network(folder, own_processor=weights.own_processor)

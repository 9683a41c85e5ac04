"""Finding a pretrained network's files, and knowing them again."""

import hashlib
import shlex
from pathlib import Path

from extractors.errors import FeatureError

_FILES = ["*.json", "*.safetensors"]


def download(name: str) -> Path:
    """Fetch a model from the hub, unless it is here already. The folder is named after its commit."""
    import huggingface_hub

    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # The hub's errors share no class of their own.
        cause = str(error).strip().splitlines()[0]
        raise FeatureError(f"{name} is not a folder, and could not be downloaded: {cause}") from error


def downloaded(name: str, revision: str) -> Path:
    """The folder of a model that was fetched earlier. Nothing is asked of the network."""
    import huggingface_hub

    try:
        return Path(
            huggingface_hub.snapshot_download(
                name, revision=revision, allow_patterns=_FILES, local_files_only=True
            )
        )
    except (OSError, ValueError) as error:
        command = shlex.join(["hf", "download", name, "--revision", revision])
        raise FeatureError(
            f"This model needs the network {name}, which is not on this machine. "
            f"If you trust it, run: {command}"
        ) from error


def weights_digest(folder: Path, *, own_processor: bool) -> str:
    """Stands for the weights and for the settings that decide what they compute."""
    names = (
        ["preprocessor_config.json", "processor_config.json"]
        if own_processor
        else ["preprocessor_config.json"]
    )
    weights, config = sorted(folder.glob("*.safetensors")), folder / "config.json"
    settings = [folder / name for name in names if (folder / name).is_file()]
    if not (weights and settings and all(path.is_file() for path in [*weights, config])):
        raise FeatureError(
            f"{folder} holds no vision network: that needs config.json, .safetensors weights, "
            "and preprocessor_config.json or processor_config.json."
        )
    digest = hashlib.sha256(b"own processor" if own_processor else b"")
    for path in [*weights, config, *settings]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()

"""A pretrained transformers vision model as a feature. It needs the ``deep`` extra."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from extractors.arrays import Floats, Pixels
from extractors.errors import FeatureError
from extractors.frame import Frame, rgb_bytes

USUAL_SIDE = 224
_FILES = ["*.json", "*.safetensors"]


class Network:
    """Weights come from safetensors files only, and no code from the model's repository is run."""

    def __init__(self, folder: Path) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model = transformers.AutoModel.from_pretrained(
                folder,
                trust_remote_code=False,
                use_safetensors=True,
                local_files_only=True,
                dtype=torch.float32,
            )
            settings = json.loads((folder / "preprocessor_config.json").read_bytes())
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise FeatureError(
                f"{folder} is not a transformers vision model that can be used: {cause}"
            ) from error
        model = getattr(model, "vision_model", model)
        self._side = _input_side(settings)
        self._mean = np.array(settings.get("image_mean", 0), np.float32)
        self._deviation = np.array(settings.get("image_std", 1), np.float32)
        self._device, self._precision = _hardware(torch)
        self._model = model.eval().to(self._device)

    def embed(self, images: Sequence[Pixels]) -> Floats:
        """A row for each image, which is squeezed whole into the network's square."""
        import torch

        torch.set_num_threads(1)  # Batches run side by side, one to a core.
        squares = [
            cv2.resize(rgb_bytes(Frame(image)), (self._side, self._side), interpolation=cv2.INTER_CUBIC)
            for image in images
        ]
        batch = (np.array(squares, np.float32) / 255 - self._mean) / self._deviation
        pixels = torch.from_numpy(batch).permute(0, 3, 1, 2).to(self._device)
        reduced = self._precision != torch.float32
        with torch.inference_mode(), torch.autocast(self._device, self._precision, enabled=reduced):
            states = self._model(pixel_values=pixels).last_hidden_state.float()
        # A model's own pooling layer is left untrained in many checkpoints, so it is not used.
        parts = [states.mean(dim=(2, 3))] if states.ndim == 4 else [states[:, 0], states.mean(dim=1)]
        return torch.cat(parts, dim=1).cpu().numpy()


def require_libraries() -> None:
    if not all(map(find_spec, ("torch", "transformers"))):
        raise FeatureError(
            "A pretrained network needs the deep extra: pip install '.[deep]' in featcomb's folder, "
            "or pip install torch transformers."
        )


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


def _input_side(settings: dict[str, Any]) -> int:
    size = settings.get("crop_size") or settings.get("size") or USUAL_SIDE
    return int(
        size if isinstance(size, int) else size.get("height") or size.get("shortest_edge") or USUAL_SIDE
    )


def weights_digest(folder: Path) -> str:
    """Stands for the weights and for the settings that decide what they compute."""
    digest = hashlib.sha256()
    weights, settings = (
        sorted(folder.glob("*.safetensors")),
        [folder / "config.json", folder / "preprocessor_config.json"],
    )
    if not weights or not all(path.is_file() for path in [*weights, *settings]):
        raise FeatureError(
            f"{folder} holds no vision network: "
            "that needs config.json, preprocessor_config.json and .safetensors weights."
        )
    for path in [*weights, *settings]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _hardware(torch: Any) -> tuple[str, Any]:
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    return "cpu", torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32

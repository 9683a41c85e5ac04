"""A pretrained transformers vision model as a feature. It needs the ``deep`` extra."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from extractors.arrays import Floats, Pixels
from extractors.errors import FeatureError
from extractors.frame import Frame, rgb_bytes
from extractors.networks.inputs import by_own_processor, by_plain_settings

#: In pixels of the network's input. Later stages of a convolutional network are too coarse for a heatmap.
_COARSEST_PATCH = 16
#: Class and register tokens, which come before the patches.
_MOST_OTHER_TOKENS = 16

_loading, _counting = threading.Lock(), threading.Lock()
_running, _usual_threads = 0, 1


class Network:
    """Weights come from safetensors files only, and no code from the model's repository is run."""

    def __init__(self, folder: Path, *, own_processor: bool = True) -> None:
        self._device, self._precision = hardware()
        try:
            with _loading, _quiet():
                self._model = _vision_model(folder).to(self._device)
                self._prepare = (by_own_processor if own_processor else by_plain_settings)(folder)
                self.embed([np.zeros((16, 16), np.uint8)])
        except Exception as error:  # A model of another kind may fail in any way.
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise FeatureError(
                f"{folder} is not a transformers vision model that can be used: {cause}"
            ) from error

    def embed(self, images: Sequence[Pixels]) -> Floats:
        """A row for each image, which is squeezed whole into the network's input."""
        import torch

        with _one_thread():
            states = self._run(images)[0].last_hidden_state.float()
            # A model's own pooling layer is left untrained in many checkpoints, so it is not used.
            parts = [states.mean(dim=(2, 3))] if states.ndim == 4 else [states[:, 0], states.mean(dim=1)]
            return torch.cat(parts, dim=1).cpu().numpy()

    def patches(self, images: Sequence[Pixels]) -> Floats:
        """Shape (count, rows, columns, depth): an even grid over the whole of each image."""
        with _one_thread():
            output, (height, width) = self._run(images, output_hidden_states=True)
            states = output.last_hidden_state
            if states.ndim == 4:
                maps = [one for one in output.hidden_states or () if one.ndim == 4]
                fine = [one for one in maps if one.shape[2] >= height // _COARSEST_PATCH]
                return (fine[-1] if fine else states).permute(0, 2, 3, 1).float().cpu().numpy()
            rows, columns = self._grid(height, width, states.shape[1])
            return states[:, -rows * columns :].unflatten(1, (rows, columns)).float().cpu().numpy()

    def _run(self, images: Sequence[Pixels], **options: Any) -> tuple[Any, tuple[int, int]]:
        """The model's output, and the height and width of its input."""
        import torch

        batch = self._prepare([rgb_bytes(Frame(image)) for image in images])
        pixels = torch.from_numpy(batch).to(self._device)
        if (config := self._model.config).model_type == "vit_mae":
            # It orders its patches by this noise, which would otherwise be random.
            count = (batch.shape[2] // config.patch_size) * (batch.shape[3] // config.patch_size)
            options["noise"] = torch.arange(float(count), device=self._device).expand(len(batch), -1)
        reduced = self._precision != torch.float32
        with torch.inference_mode(), torch.autocast(self._device, self._precision, enabled=reduced):
            return self._model(pixel_values=pixels, **options), (batch.shape[2], batch.shape[3])

    def _grid(self, height: int, width: int, tokens: int) -> tuple[int, int]:
        patch = getattr(self._model.config, "patch_size", None)
        grids = [(height // patch, width // patch)] if isinstance(patch, int) else []
        grids += [(-(-height // stride), -(-width // stride)) for stride in (8, 16, 32, 64)]
        for rows, columns in grids:
            if 0 <= tokens - rows * columns <= _MOST_OTHER_TOKENS:
                return rows, columns
        raise FeatureError("This network's output is no grid of patches, so it gives no heatmap.")


def require_libraries() -> None:
    if not all(map(find_spec, ("torch", "transformers"))):
        raise FeatureError(
            "A pretrained network needs the deep extra: pip install '.[deep]' in featcomb's folder, "
            "or pip install torch transformers."
        )


def hardware() -> tuple[str, Any]:
    """The device, and the precision: bfloat16 only where it is native, since emulating it is slow."""
    import torch

    if torch.cuda.is_available():
        device, is_native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    elif torch.backends.mps.is_available():
        device, is_native = "mps", False
    else:  # Older releases of PyTorch have no public way to ask.
        capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
        device, is_native = "cpu", capabilities.get("avx512_bf16", False)
    return device, torch.bfloat16 if is_native else torch.float32


def _vision_model(folder: Path) -> Any:
    import torch
    from transformers import AutoModel

    model, report = AutoModel.from_pretrained(
        folder,
        trust_remote_code=False,
        use_safetensors=True,
        local_files_only=True,
        dtype=torch.float32,
        output_loading_info=True,
    )
    vision = getattr(model, "vision_model", model)
    used = {id(weights) for weights in vision.parameters() if weights.ndim > 1}
    for name, weights in model.named_parameters():
        is_idle = "pooler" in name or "mask_token" in name
        if name in report["missing_keys"] and id(weights) in used and not is_idle:
            raise ValueError(f"its weights lack {name}, which would be random")
    if vision.config.model_type == "vit_mae":  # It hides most of each image unless told not to.
        vision.config.mask_ratio = 0.0
    return vision.eval()


@contextmanager
def _quiet() -> Iterator[None]:
    """Loading reports each weight that is left unused, and draws a bar."""
    from transformers import logging

    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(
        lambda bar, arguments, options: bar(*arguments, **options | {"disable": True})
    )
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Batches run side by side, one to a core.

    Each thread has its own count, but starts from the last that any set, so only the first call notes it.
    """
    import torch

    global _running, _usual_threads
    with _counting:
        threads = torch.get_num_threads()
        if _running == 0:
            _usual_threads = threads
        _running += 1
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _counting:
            _running -= 1
            torch.set_num_threads(_usual_threads)

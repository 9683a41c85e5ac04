"""The peer: logistic regression on frozen ResNet-18 (``timm/resnet18.a1_in1k``), in batched PyTorch.

It is set up to be as quick as plain PyTorch gets on a CPU in single precision: batch norms folded into the
convolutions, channels last, JPEGs decoded at reduced size, and no imports beyond what it needs.

    python -m benchmarks.resnet train LIST.csv HEAD.npz
    python -m benchmarks.resnet classify HEAD.npz IMAGE_OR_FOLDER
"""

import csv
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

WEIGHTS = ("timm/resnet18.a1_in1k", "model.safetensors")
SIDE, CROP_SHARE = 224, 0.95
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
BATCH = 8


class ResNet18:
    def __init__(self) -> None:
        state = load_file(try_to_load_from_cache(*WEIGHTS) or hf_hub_download(*WEIGHTS))
        self._layers = {}
        for name in (key.removesuffix(".weight") for key, value in state.items() if value.ndim == 4):
            norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            gain = state[f"{norm}.weight"] / (state[f"{norm}.running_var"] + 1e-5).sqrt()
            weight = (state[f"{name}.weight"] * gain[:, None, None, None]).contiguous(
                memory_format=torch.channels_last
            )
            self._layers[name] = (weight, state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * gain)

    def embed(self, paths: Sequence[Path]) -> NDArray:
        """Several batches run side by side, one to a core, which is quicker than all cores on each."""
        batches, cores = (
            [paths[at : at + BATCH] for at in range(0, len(paths), BATCH)],
            torch.get_num_threads(),
        )
        if len(batches) == 1:
            return self._embed(paths)
        with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            embeddings = np.vstack(list(pool.map(self._embed, batches)))
        torch.set_num_threads(cores)
        return embeddings

    def _embed(self, paths: Sequence[Path]) -> NDArray:
        with torch.inference_mode():
            maps = torch.from_numpy(np.array([_prepared(path) for path in paths])).permute(0, 3, 1, 2)
            maps = functional.max_pool2d(self._convolve("conv1", maps, 2).relu_(), 3, 2, 1)
            for block in (f"layer{stage}.{number}" for stage in (1, 2, 3, 4) for number in (0, 1)):
                halves = f"{block}.downsample.0" in self._layers
                shortcut = self._convolve(f"{block}.downsample.0", maps, 2) if halves else maps
                maps = self._convolve(f"{block}.conv1", maps, 2 if halves else 1).relu_()
                maps = self._convolve(f"{block}.conv2", maps, 1).add_(shortcut).relu_()
            return maps.mean(dim=(2, 3)).numpy()

    def _convolve(self, name: str, maps: Any, stride: int) -> Any:
        weight, bias = self._layers[name]
        return functional.conv2d(maps, weight, bias, stride, weight.shape[-1] // 2)


def _prepared(path: Path) -> NDArray:
    with Image.open(path) as image:
        image.draft(None, (2 * SIDE, 2 * SIDE))
        side = min(image.size) * CROP_SHARE
        left, top = (image.width - side) / 2, (image.height - side) / 2
        square = image.convert("RGB").resize(
            (SIDE, SIDE), Image.Resampling.BICUBIC, (left, top, left + side, top + side)
        )
    return (np.asarray(square, np.float32) / 255 - MEAN) / DEVIATION


def logistic_regression(embeddings: NDArray, labels: NDArray, *, tuned: bool) -> Any:
    """``tuned`` chooses the penalty by cross-validation within the training images."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    regression = LogisticRegression(max_iter=500)
    if not tuned:
        return regression.fit(embeddings, labels)
    search = GridSearchCV(regression, {"C": [0.1, 1, 10, 100]}, cv=3, scoring="neg_log_loss")
    return search.fit(embeddings, labels)


def main(command: str, first: str, second: str) -> None:
    if command == "train":
        with Path(first).open(encoding="utf-8") as file:
            paths, labels = zip(*list(csv.reader(file))[1:], strict=True)
        head = logistic_regression(ResNet18().embed(list(map(Path, paths))), np.array(labels), tuned=False)
        np.savez(second, weights=head.coef_, bias=head.intercept_, classes=head.classes_)
    else:
        head, files = np.load(first), sorted(Path(second).rglob("*.*")) or [Path(second)]
        scores = ResNet18().embed(files) @ head["weights"].T + head["bias"]
        print(*head["classes"][scores.argmax(axis=1)], sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

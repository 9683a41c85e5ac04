"""The peer: logistic regression on frozen ResNet-18 (``timm/resnet18.a1_in1k``), in ONNX Runtime.

It is set up as for deployment: batch norms folded, float32 or static 8-bit integers, an image to a core,
JPEGs decoded at reduced size, and no imports beyond what it needs. The first use of a form builds its file.

    python -m benchmarks.resnet train LIST.csv HEAD.npz [float32|int8]
    python -m benchmarks.resnet classify HEAD.npz IMAGE_OR_FOLDER [float32|int8]
"""

import csv
import hashlib
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from benchmarks.measuring import SCRATCH

PRECISIONS = ("float32", "int8")
SIDE, CROP_SHARE = 224, 0.95
#: A file, or bytes of shape (height, width) or (height, width, 3) in RGB.
Picture = Path | str | NDArray


class ResNet18:
    """``size`` is the side of a central square, the whole image's (width, height), or None for its own."""

    def __init__(
        self,
        precision: str = "float32",
        *,
        size: int | tuple[int, int] | None = SIDE,
        jobs: int | None = None,
    ) -> None:
        if precision not in PRECISIONS:
            raise ValueError(f"The precision must be one of {PRECISIONS}, not {precision!r}.")
        self._precision, self._size, self._jobs = precision, size, jobs or len(os.sched_getaffinity(0))

    def embed(self, images: Sequence[Picture]) -> NDArray:
        """The last stage's mean, shape (images, 512)."""
        return np.array([outputs[0].ravel() for outputs in self._run(images, ())])

    def stages(self, images: Sequence[Picture], numbers: Sequence[int] = (1, 2, 3, 4)) -> list[list[NDArray]]:
        """For each image, these stages' maps: (height, width, channels), at 1/4 to 1/32 of its sides.

        Later stages than the last one asked for are not run.
        """
        return [[maps[0] for maps in outputs] for outputs in self._run(images, tuple(numbers))]

    def _run(self, images: Sequence[Picture], stages: tuple[int, ...]) -> list[list[NDArray]]:
        """Images side by side, one to a core, are quicker than all cores on each."""
        session = _session(self._precision, stages, self._jobs if len(images) == 1 else 1)

        def run(image: Picture) -> list[NDArray]:
            return session.run(None, {"pixels": self._prepared(image)[None]})

        if len(images) == 1 or self._jobs == 1:
            return list(map(run, images))
        with ThreadPoolExecutor(self._jobs) as pool:
            return list(pool.map(run, images))

    def _prepared(self, picture: Picture) -> NDArray:
        size = (self._size,) * 2 if isinstance(self._size, int) else self._size
        with Image.fromarray(picture) if isinstance(picture, np.ndarray) else Image.open(picture) as opened:
            if size:
                opened.draft(None, tuple(round(side / CROP_SHARE) for side in size))
            image, box = opened if opened.mode in ("L", "RGB") else opened.convert("RGB"), None
            if isinstance(self._size, int):
                side = min(image.size) * CROP_SHARE
                left, top = (image.width - side) / 2, (image.height - side) / 2
                box = (left, top, left + side, top + side)
            return np.asarray(image.resize(size or image.size, Image.Resampling.BICUBIC, box).convert("RGB"))


@cache
def _session(precision: str, stages: tuple[int, ...], threads: int) -> onnxruntime.InferenceSession:
    has_vnni = "no VNNI" not in vector_instructions()
    config = Path(__file__).with_name("resnet_graph.py").read_bytes()
    identity = hashlib.sha256(
        config + repr([stages, vector_instructions(), onnxruntime.__version__]).encode()
    )
    path = SCRATCH / f"resnet18-{precision}-{identity.hexdigest()[:12]}.onnx"
    if not path.exists():
        from benchmarks.resnet_graph import write_model

        write_model(path, stages=stages, quantised=precision == "int8", narrow_weights=not has_vnni)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def vector_instructions() -> str:
    """Those that decide the peer's speed, as Linux lists them: "AVX2, AVX-512, VNNI", say."""
    flags = set(Path("/proc/cpuinfo").read_text(encoding="utf-8").split())
    known = {
        "AVX2": {"avx2"},
        "AVX-512": {"avx512f"},
        "VNNI": {"avx_vnni", "avx512_vnni"},
        "AMX": {"amx_int8"},
        "NEON": {"asimd"},
    }
    names = [name for name, signs in known.items() if signs & flags]
    return ", ".join(names or ["no AVX2"]) + ("" if "VNNI" in names else ", no VNNI")


def logistic_regression(embeddings: NDArray, labels: NDArray, *, tuned: bool) -> Any:
    """``tuned`` chooses the penalty by cross-validation within the training images."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    regression = LogisticRegression(max_iter=500)
    if not tuned:
        return regression.fit(embeddings, labels)
    search = GridSearchCV(regression, {"C": [0.1, 1, 10, 100]}, cv=3, scoring="neg_log_loss")
    return search.fit(embeddings, labels)


def main(command: str, first: str, second: str, precision: str = "float32") -> None:
    network = ResNet18(precision)
    if command == "train":
        with Path(first).open(encoding="utf-8") as file:
            paths, labels = zip(*list(csv.reader(file))[1:], strict=True)
        head = logistic_regression(network.embed(list(map(Path, paths))), np.array(labels), tuned=False)
        np.savez(second, weights=head.coef_, bias=head.intercept_, classes=head.classes_)
    else:
        head, files = np.load(first), sorted(Path(second).rglob("*.*")) or [Path(second)]
        scores = network.embed(files) @ head["weights"].T + head["bias"]
        print(*head["classes"][scores.argmax(axis=1)], sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

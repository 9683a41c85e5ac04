"""ResNet-18 as an ONNX file, built from the weights of ``timm/resnet18.a1_in1k`` without PyTorch."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization
from PIL import Image
from safetensors.numpy import load_file
from skimage import data

WEIGHTS = ("timm/resnet18.a1_in1k", "model.safetensors")
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
#: Photographs and textures that come with scikit-image, so that 8-bit ranges owe nothing to a benchmark.
CALIBRATION = (
    "astronaut",
    "brick",
    "camera",
    "chelsea",
    "coffee",
    "coins",
    "grass",
    "gravel",
    "rocket",
    "text",
)


def write_model(path: Path, *, stages: tuple[int, ...], quantised: bool, narrow_weights: bool) -> None:
    """From ``pixels``, bytes of shape (n, height, width, 3), to the ``stages``' maps or else their embedding.

    ``narrow_weights`` keeps 7 bits of the weights, since without VNNI sums of 8-bit products overflow.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        result = Path(folder, "float32.onnx")
        onnx.save(_float_model(stages), result)
        if quantised:
            quantization.quant_pre_process(
                result, prepared := Path(folder, "prepared.onnx"), skip_symbolic_shape=True
            )
            quantization.quantize_static(
                prepared,
                result := Path(folder, "int8.onnx"),
                _Photographs(),
                quant_format=quantization.QuantFormat.QDQ,
                op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool"],
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
                per_channel=True,
                reduce_range=narrow_weights,
            )
        result.replace(path)


class _Graph:
    def __init__(self) -> None:
        self._state = load_file(hf_hub_download(*WEIGHTS))
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operation: str, name: str, *inputs: str | NDArray, **attributes: object) -> str:
        names = [one if isinstance(one, str) else f"{name}.{at}" for at, one in enumerate(inputs)]
        for one, one_name in zip(inputs, names, strict=True):
            if not isinstance(one, str):
                self.constants.append(numpy_helper.from_array(one, one_name))
        self.nodes.append(helper.make_node(operation, names, [name], name, **attributes))
        return name

    def convolve(self, name: str, maps: str, stride: int) -> str:
        """With its batch norm folded in."""
        state, norm = self._state, name.replace("conv", "bn").replace("downsample.0", "downsample.1")
        gain = state[f"{norm}.weight"] / np.sqrt(state[f"{norm}.running_var"] + 1e-5)
        weight = state[f"{name}.weight"] * gain[:, None, None, None]
        bias = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * gain
        return self.add(
            "Conv", name, maps, weight, bias, strides=[stride] * 2, pads=[weight.shape[-1] // 2] * 4
        )

    def residual_block(self, name: str, maps: str, stride: int) -> str:
        shortcut = self.convolve(f"{name}.downsample.0", maps, stride) if stride > 1 else maps
        maps = self.add("Relu", f"{name}.relu", self.convolve(f"{name}.conv1", maps, stride))
        total = self.add("Add", f"{name}.sum", self.convolve(f"{name}.conv2", maps, 1), shortcut)
        return self.add("Relu", name, total)


def _float_model(stages: tuple[int, ...]) -> onnx.ModelProto:
    graph, outputs = _Graph(), {}
    maps = graph.add("Transpose", "planes", "pixels", perm=[0, 3, 1, 2])
    maps = graph.add("Cast", "floats", maps, to=TensorProto.FLOAT)
    maps = graph.add("Sub", "centred", maps, 255 * MEAN[:, None, None])
    maps = graph.add("Mul", "scaled", maps, 1 / (255 * DEVIATION[:, None, None]))
    maps = graph.add("Relu", "stem", graph.convolve("conv1", maps, 2))
    maps = graph.add("MaxPool", "pooled", maps, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage in range(1, max(stages, default=4) + 1):
        maps = graph.residual_block(f"layer{stage}.0", maps, 1 if stage == 1 else 2)
        maps = graph.residual_block(f"layer{stage}.1", maps, 1)
        if stage in stages:
            outputs[stage] = graph.add("Transpose", f"stage{stage}", maps, perm=[0, 2, 3, 1])
    names = [outputs[stage] for stage in stages] or [graph.add("GlobalAveragePool", "embedding", maps)]
    pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["n", "height", "width", 3])
    results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 4) for name in names]
    return helper.make_model(
        helper.make_graph(graph.nodes, "resnet18", [pixels], results, graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )


class _Photographs(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        photographs = (Image.fromarray(getattr(data, name)()).convert("RGB") for name in CALIBRATION)
        self._inputs = ({"pixels": np.array(one.resize((224, 224)))[None]} for one in photographs)

    def get_next(self) -> dict[str, NDArray] | None:
        return next(self._inputs, None)

"""Images as the numbers that a pretrained network takes. Each is squeezed whole into the network's input."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from extractors.arrays import Floats, Pixels

USUAL_SIDE = 224
#: RGB images to a batch of shape (count, 3, height, width).
Preparation = Callable[[Sequence[Pixels]], Floats]


def by_own_processor(folder: Path) -> Preparation:
    """The processor decides the size, the filter, the scaling and the order of colours, but crops nothing."""
    from transformers import AutoImageProcessor, PilBackend
    from transformers.image_transforms import resize

    try:
        processor = AutoImageProcessor.from_pretrained(
            folder, backend="pil", trust_remote_code=False, local_files_only=True
        )
    except (ImportError, ValueError) as error:
        if "torchvision" not in str(error).lower():
            raise
        # A few, such as DINOv3's, exist only for torchvision. The general processor follows their settings.
        processor = PilBackend.from_pretrained(folder, local_files_only=True)

    def process(images: Sequence[Pixels], **options: bool) -> Floats:
        batch = processor(list(images), input_data_format="channels_last", return_tensors="np", **options)
        return np.asarray(batch["pixel_values"], np.float32)

    # Processors state their size in many ways, so this one is asked to show it.
    shape = process([np.zeros((USUAL_SIDE, USUAL_SIDE, 3), np.uint8)]).shape[-2:]
    resample = getattr(processor, "resample", None)

    def prepare(images: Sequence[Pixels]) -> Floats:
        squeezed = [resize(image, shape, resample, input_data_format="channels_last") for image in images]
        return process(squeezed, do_resize=False, do_center_crop=False)

    return prepare


def by_plain_settings(folder: Path) -> Preparation:
    """A square, a mean and a deviation: what models of format 1 were trained with."""
    settings = json.loads((folder / "preprocessor_config.json").read_bytes())
    size = settings.get("crop_size") or settings.get("size") or USUAL_SIDE
    side = int(
        size if isinstance(size, int) else size.get("height") or size.get("shortest_edge") or USUAL_SIDE
    )
    mean = np.array(settings.get("image_mean", 0), np.float32)
    deviation = np.array(settings.get("image_std", 1), np.float32)

    def prepare(images: Sequence[Pixels]) -> Floats:
        squares = [cv2.resize(image, (side, side), interpolation=cv2.INTER_CUBIC) for image in images]
        batch = (np.array(squares, np.float32) / 255 - mean) / deviation
        return batch.astype(np.float32, copy=False).transpose(0, 3, 1, 2)

    return prepare

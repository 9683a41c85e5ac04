"""A mask, from an image or from boxes, at the size of whatever it is laid over."""

import cv2
import numpy as np
from numpy.typing import NDArray

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.decode import decode_to_shape
from featcomb_app.images.opening import ImageSource
from featcomb_app.images.view import Crop


def read_mask(
    mask: ImageSource | tuple[Crop, ...], size: tuple[int, int], crop: Crop | None, shape: tuple[int, int]
) -> NDArray[np.bool_]:
    """The cropped mask at ``shape``, for an upright image of this height and width. A thin line stays."""
    if isinstance(mask, tuple):
        marked = np.zeros(size, np.uint8)
        for x, y, width, height in mask:
            marked[y : y + height, x : x + width] = 255
    else:
        pixels = np.atleast_3d(decode_to_shape(mask)[0]).max(axis=2)
        if abs(np.log(pixels.shape[0] * size[1] / (pixels.shape[1] * size[0]))) > 0.05:
            raise UnreadableImageError(
                f"its mask is {pixels.shape[1]} x {pixels.shape[0]}, but it is {size[1]} x {size[0]}"
            )
        # Marks may be 1, 2, 3 as well as white, and JPEG leaves a faint halo round the latter.
        marked = np.uint8(255) * (pixels > pixels.max() // 8)
    if crop:
        x, y, width, height = (
            round(value * marked.shape[1 - at % 2] / size[1 - at % 2]) for at, value in enumerate(crop)
        )
        marked = marked[y : y + max(height, 1), x : x + max(width, 1)]
    way = cv2.INTER_AREA if shape[0] < marked.shape[0] else cv2.INTER_NEAREST_EXACT
    return cv2.resize(marked, shape[::-1], interpolation=way) > 25

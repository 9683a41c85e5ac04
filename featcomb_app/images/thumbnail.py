"""Small JPEG pictures for reports."""

import io

from PIL import Image

from featcomb_app.images.decode import decode_to_shape
from featcomb_app.images.opening import ImageSource


def thumbnail_jpeg(path: ImageSource, side: int) -> bytes:
    """The whole image, upright and without metadata, scaled so that its longest side is `side`."""

    def fitted(height: int, width: int) -> tuple[int, int]:
        scale = side / max(height, width)
        return max(1, round(height * scale)), max(1, round(width * scale))

    jpeg = io.BytesIO()
    Image.fromarray(decode_to_shape(path, fitted)[0]).save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()

"""Small JPEG pictures for reports."""

import io

from PIL import Image

from extractors.frame import displayable
from featcomb_app.images.decode import decode_to_shape
from featcomb_app.images.opening import ImageSource
from featcomb_app.images.view import View


def thumbnail_jpeg(source: ImageSource, side: int, view: View | None = None) -> bytes:
    """What the view sees, or the whole image, upright and without metadata. Its longest side is `side`."""

    def fitted(height: int, width: int) -> tuple[int, int]:
        scale = side / max(height, width)
        return max(1, round(height * scale)), max(1, round(width * scale))

    jpeg = io.BytesIO()
    Image.fromarray(displayable(decode_to_shape(source, fitted, view=view)[0])).save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()

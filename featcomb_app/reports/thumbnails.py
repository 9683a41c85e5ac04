"""Pictures with a heatmap or a box laid over them, and one page's thumbnails within a budget of bytes."""

import base64
import io
from dataclasses import dataclass

from PIL import Image, ImageDraw

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.decode import upright_size
from featcomb_app.images.opening import ImageSource
from featcomb_app.images.thumbnail import thumbnail_jpeg
from featcomb_app.images.view import Crop, View
from featcomb_app.inspection.heatmaps import Heatmap

AnyMap = ImageSource | Heatmap | None

SIDE = 224
BUDGET = 14_000_000
MAP_COLOUR, BOX_COLOUR = (255, 48, 0), (255, 214, 0)
#: Even the heatmap's peak lets the defect show through.
MAP_OPACITY = 0.6
#: Below this level, the heatmap is left clear.
FAINTEST = 48


@dataclass(frozen=True)
class Thumbnail:
    """A data address, or why there is none."""

    source: str = ""
    absence: str = ""


class Thumbnails:
    def __init__(self, view: View | None = None) -> None:
        self._view, self._spent = view, 0

    def __call__(self, path: str, box: Crop | None = None, map: AnyMap = None) -> Thumbnail:
        """The box and the gray heatmap are in pixels of the upright original."""
        if self._spent >= BUDGET:
            return Thumbnail(absence="Picture left out to keep the page small")
        try:
            jpeg = thumbnail_jpeg(path, SIDE, self._view)
            if box or map is not None:
                jpeg = self._marked(jpeg, path, box, map)
        except UnreadableImageError as error:
            return Thumbnail(absence=f"No picture: {error}")
        encoded = base64.b64encode(jpeg).decode("ascii")
        self._spent += len(encoded)
        return Thumbnail(source=f"data:image/jpeg;base64,{encoded}")

    def _marked(self, jpeg: bytes, path: str, box: Crop | None, map: AnyMap) -> bytes:
        picture, crop = Image.open(io.BytesIO(jpeg)).convert("RGB"), self._view.crop if self._view else None
        if isinstance(map, Heatmap):  # Its cells cover what the view sees.
            picture = with_heatmap(picture, Image.fromarray((255 * map.cells).astype("uint8")))
        elif map is not None:
            picture = with_heatmap(
                picture, Image.open(io.BytesIO(thumbnail_jpeg(map, SIDE, View(SIDE, crop))))
            )
        if box:
            left, top, width, _ = crop or (0, 0, *upright_size(path)[::-1])
            x, y, scale = box[0] - left, box[1] - top, picture.width / width
            corners = [x * scale - 2, y * scale - 2, (x + box[2]) * scale + 2, (y + box[3]) * scale + 2]
            ImageDraw.Draw(picture).rectangle(corners, outline=BOX_COLOUR, width=2)
        picture.save(marked := io.BytesIO(), "JPEG", quality=85)
        return marked.getvalue()


def with_heatmap(picture: Image.Image, gray_map: Image.Image) -> Image.Image:
    opacity = gray_map.convert("L").resize(picture.size).point(_opacity)
    return Image.composite(Image.new("RGB", picture.size, MAP_COLOUR), picture.convert("RGB"), opacity)


def _opacity(level: int) -> int:
    return int(255 * MAP_OPACITY * max(level - FAINTEST, 0) / (255 - FAINTEST))

"""Pictures with a heatmap or a box laid over them, and one page's thumbnails within a budget of bytes."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass

from PIL import Image, ImageDraw

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.decode import upright_size
from featcomb_app.images.thumbnail import thumbnail_jpeg
from featcomb_app.images.view import View
from featcomb_app.tasks.prediction import Prediction

SIDE = 224
BUDGET = 14_000_000
HEAT_COLOUR, BOX_COLOUR = (255, 48, 0), (255, 214, 0)
#: Even the heatmap's peak lets the defect show through.
HEAT_OPACITY = 0.6
#: Below this level, the heatmap is left clear.
FAINTEST = 48


@dataclass(frozen=True)
class Thumbnail:
    """A data address, or why there is none."""

    source: str = ""
    absence: str = ""


class Thumbnails:
    """The pictures of the images of ``predictions`` show their heatmaps and boxes."""

    def __init__(self, view: View | None, predictions: Iterable[Prediction], good: str | None) -> None:
        self._view, self._good, self._spent = view, good, 0
        self._localised = {one.path: one for one in predictions if one.heatmap or one.map or one.box}
        self.has_heatmaps = any(one.heatmap or one.map for one in self._localised.values())

    def __call__(self, path: str) -> Thumbnail:
        if self._spent >= BUDGET:
            return Thumbnail(absence="Picture left out to keep the page small")
        try:
            jpeg = thumbnail_jpeg(path, SIDE, self._view)
            if path in self._localised:
                jpeg = self._marked(jpeg, self._localised[path])
        except UnreadableImageError as error:
            return Thumbnail(absence=f"No picture: {error}")
        encoded = base64.b64encode(jpeg).decode("ascii")
        self._spent += len(encoded)
        return Thumbnail(source=f"data:image/jpeg;base64,{encoded}")

    def _marked(self, jpeg: bytes, prediction: Prediction) -> bytes:
        picture, crop = Image.open(io.BytesIO(jpeg)).convert("RGB"), self._view.crop if self._view else None
        if prediction.heatmap:  # Its cells cover what the view sees.
            picture = with_heatmap(picture, Image.fromarray((255 * prediction.heatmap.cells).astype("uint8")))
        elif prediction.map:
            saved = thumbnail_jpeg(prediction.map, SIDE, View(SIDE, crop))
            picture = with_heatmap(picture, Image.open(io.BytesIO(saved)))
        # Every image has a strongest region, but on one that passed, a box would look like a finding.
        if (box := prediction.box) and prediction.label != self._good:
            left, top, width, _ = crop or (0, 0, *upright_size(prediction.path)[::-1])
            x, y, scale = box[0] - left, box[1] - top, picture.width / width
            corners = [x * scale - 2, y * scale - 2, (x + box[2]) * scale + 2, (y + box[3]) * scale + 2]
            ImageDraw.Draw(picture).rectangle(corners, outline=BOX_COLOUR, width=2)
        picture.save(marked := io.BytesIO(), "JPEG", quality=85)
        return marked.getvalue()


def with_heatmap(picture: Image.Image, heatmap: Image.Image) -> Image.Image:
    opacity = heatmap.convert("L").resize(picture.size).point(_opacity)
    return Image.composite(Image.new("RGB", picture.size, HEAT_COLOUR), picture.convert("RGB"), opacity)


def _opacity(level: int) -> int:
    return int(255 * HEAT_OPACITY * max(level - FAINTEST, 0) / (255 - FAINTEST))

"""Thumbnails for one page, within a budget of bytes."""

import base64
from dataclasses import dataclass

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.thumbnail import thumbnail_jpeg

SIDE = 224
BUDGET = 14_000_000


@dataclass(frozen=True)
class Thumbnail:
    """A data address, or why there is none."""

    source: str = ""
    absence: str = ""


class Thumbnails:
    def __init__(self) -> None:
        self._spent = 0

    def __call__(self, path: str) -> Thumbnail:
        if self._spent >= BUDGET:
            return Thumbnail(absence="Picture left out to keep the page small")
        try:
            encoded = base64.b64encode(thumbnail_jpeg(path, SIDE)).decode("ascii")
        except UnreadableImageError as error:
            return Thumbnail(absence=f"No picture: {error}")
        self._spent += len(encoded)
        return Thumbnail(source=f"data:image/jpeg;base64,{encoded}")

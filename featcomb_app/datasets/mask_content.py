"""Whether a file looks like the mask of a photo: the same shape, and a few flat shades."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from featcomb_app.errors import UnreadableImageError
from featcomb_app.images.opening import open_image

_MOST_ROWS = 128
_ASPECT_TOLERANCE = 0.03


class _Appearance(NamedTuple):
    #: The longer side over the shorter, which no EXIF rotation changes.
    elongation: float
    #: The share of pixels that equal their neighbour.
    flatness: float
    is_plain: bool


def is_mask_of(mask: Path, photo: Path, *, is_named: bool) -> bool:
    """Unless `is_named`, the photo must be the richer of the two, or both may be drawings."""
    if (drawn := _appearance(mask)) is None or not drawn.is_plain:
        return False
    if is_named or (taken := _appearance(photo)) is None:
        return True
    is_same_shape = abs(drawn.elongation / taken.elongation - 1) < _ASPECT_TOLERANCE
    return is_same_shape and (not taken.is_plain or taken.flatness < drawn.flatness - 0.2)


def _appearance(path: Path) -> _Appearance | None:
    try:
        with open_image(path) as image:
            samples = np.atleast_3d(image.read().samples)
    except UnreadableImageError:
        return None
    height, width = samples.shape[:2]
    values = np.nan_to_num(samples[:: height // _MOST_ROWS + 1].astype(np.float32)).sum(axis=2)
    flatness = float((values[:, 1:] == values[:, :-1]).mean()) if width > 1 else 1.0
    # Compression and smoothed edges leave a mask's two shades only nearly pure.
    margin = 0.06 * np.ptp(values)
    two_toned = ((values <= values.min() + margin) | (values >= values.max() - margin)).mean()
    is_plain = flatness >= 0.9 or (two_toned >= 0.85 and flatness >= 0.4)
    return _Appearance(max(height, width) / min(height, width), flatness, bool(is_plain))

"""Gray value histograms."""

from extractors.arrays import Floats
from extractors.encoding.counting import count_codes
from extractors.frame import Frame, gray_bytes

BINS = 64
SIDE = 4


def gvh(frame: Frame) -> Floats:
    """Pixels by cell and brightness, shape (4, 4, 64)."""
    return count_codes(frame.shared(gray_bytes) >> 2, SIDE)[..., :BINS]

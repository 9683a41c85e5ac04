import cv2
import numpy as np
import pytest

from extractors.frame import Frame
from extractors.spots import band_colours, blob_counts, spot_colours
from tests.pictures import dots


@pytest.mark.parametrize("count", [0, 7, 30])
def test_blobs_are_counted(count):
    light_and_strong = blob_counts(Frame(dots(count, 0))).reshape(4, 2, 11)[0, 0, 7]
    assert (2 * (light_and_strong + 6)) ** 2 == pytest.approx(count, abs=1)


@pytest.mark.parametrize("compute", [spot_colours, band_colours])
def test_a_small_spot_counts_for_more_than_the_exposure(compute):
    leaf = np.full((128, 128, 3), (70, 160, 50), np.uint8)
    spotted = cv2.circle(leaf.copy(), (40, 70), 4, (200, 150, 30), -1)
    plain, marked, darker = (
        compute(Frame(pixels)) for pixels in (leaf, spotted, (spotted * 0.7).astype(np.uint8))
    )
    assert np.abs(marked - darker).sum() < 0.5 * np.abs(marked - plain).sum()

import numpy as np
import pytest

from featcomb_app.inspection.cells import cell_features, log_planes
from featcomb_app.inspection.patches import raw_patches, tiled
from tests.parts import surface
from tests.pictures import photo_like


def features(pixels):
    return cell_features(log_planes(pixels, np.atleast_3d(pixels).shape[2])).astype(int)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_mirrored_image_gives_the_mirrored_grid(axis):
    pixels = photo_like()
    assert np.abs(np.flip(features(np.flip(pixels, axis).copy()), axis) - features(pixels)).max() <= 1


def test_gain_and_a_cast_change_little():
    pixels = photo_like()
    changed = np.rint(pixels * [0.7, 0.76, 0.65]).astype(np.uint8)
    assert np.abs(features(changed) - features(pixels)).mean() < 0.1 * np.abs(features(pixels)).mean()


@pytest.mark.parametrize(("coarseness", "stride"), [(1, 2), (2, 2), (4, 1)])
def test_tiles_join_into_the_whole_frames_grid(coarseness, stride):
    planes = log_planes(surface(0, (808, 1600)), 1)
    joined = tiled(lambda tile: raw_patches(tile, coarseness, stride), planes)
    assert np.allclose(joined, raw_patches(planes, coarseness, stride), atol=1e-6)

import cv2
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from extractors import colour, patches, sift, sources, ssm
from extractors.encoding.poses import standardise
from extractors.frame import Frame
from extractors.gradients import polar_gradients
from extractors.grid import sample_grid
from tests.pictures import photo_like

COLOUR = photo_like(96, 96)
GRAY = np.ascontiguousarray(COLOUR[..., 0])


def sift_at(image, radius):
    cells = sift.root_cells(sift.orientation_lattice(Frame(image), 0), radius // 4)
    values, positions = sample_grid([(cells, radius // 4, 5)], floor=sift.CONTRAST_FLOOR)
    return values, positions * image.shape - 0.5


@pytest.mark.parametrize("radius", sift.RADII)
def test_sift_matches_a_slow_version(radius):
    magnitude, turns = polar_gradients(GRAY / np.float32(255))
    votes = magnitude[..., None] * np.maximum(
        1 - np.abs((turns[..., None] * 8 - np.arange(8) + 4) % 8 - 4), 0
    )
    values, centres = sift_at(GRAY, radius)
    cell, inner = radius / 2, np.abs(centres - 47.5).max(axis=1) < 46 - 1.25 * radius
    for descriptor, point in zip(values[inner], centres[inner], strict=True):
        middles = point[:, None, None] + cell * (np.arange(4)[:, None] - 1.5)
        down, across = np.maximum(1 - np.abs(np.arange(96) - middles) / cell, 0) / cell
        histogram = (across @ np.tensordot(down, votes, 1)).ravel()
        np.testing.assert_allclose(
            descriptor, np.sqrt(histogram / (histogram.sum() + sift.CONTRAST_FLOOR)), atol=1e-4
        )
    assert inner.sum() >= 25


@pytest.mark.parametrize("spacing", [1, 2, 3, 4])
@pytest.mark.parametrize("shape", [(9, 11, 8), (2, 3, 4)])
def test_cells_are_roots_of_a_triangle_filter_that_sees_zeros_beyond_the_border(spacing, shape):
    lattice = np.random.default_rng(0).random(shape, np.float32)
    triangle = (spacing - np.abs(np.arange(1 - spacing, spacing))) / spacing**2
    slow = ndimage.correlate(lattice, np.outer(triangle, triangle)[..., None], mode="constant")
    np.testing.assert_allclose(sift.root_cells(lattice, spacing), np.sqrt(slow), rtol=1e-5)


def test_sift_finds_the_same_patches_as_opencv():
    values, centres = sift_at(GRAY, 12)
    points = [cv2.KeyPoint(float(x), float(y), 12 / 3, 0) for y, x in centres]
    theirs = np.sqrt(cv2.SIFT_create().compute(GRAY, points)[1]).reshape(-1, 4, 4, 8)[..., -np.arange(8) % 8]
    nearest = cdist(values, theirs.reshape(-1, 128), "correlation").argmin(axis=1)
    assert np.mean(nearest == np.arange(len(values))) > 0.95


def test_sift_of_a_ramp_has_one_direction():
    ramp = np.repeat(np.arange(0, 192, 3, dtype=np.uint8)[:, None], 64, axis=1)
    energy = (sift.sift_descriptors(Frame(ramp)).values.reshape(-1, 8) ** 2).sum(axis=0)
    assert energy[2] > 0.999 * energy.sum()


def test_outlines_are_the_same_in_a_negative():
    one, other = (sift.outline_descriptors(Frame(image)).values for image in (GRAY, 255 - GRAY))
    np.testing.assert_allclose(one, other, atol=2e-3)


def test_ssm_matches_a_slow_version():
    values, positions = ssm.ssm_descriptors(Frame(GRAY))
    middle = np.abs(positions - 0.5).sum(axis=1).argmin()
    y, x = (positions[middle] * 96).astype(int)
    differences = []
    for radius, box in ssm.RINGS:
        image = ndimage.uniform_filter(GRAY / 255, box)
        for down, across in ssm.ring_offsets(radius):
            moved = np.roll(image, (-down, -across), (0, 1))
            differences.append(((image - moved)[y - 2 : y + 3, x - 2 : x + 3] ** 2).sum())
    slow = np.exp(-np.array(differences) / max(*differences[:10], ssm.NOISE))
    np.testing.assert_allclose(values[middle], slow / slow.max(), atol=1e-4)


def test_horizontal_stripes_are_self_similar_along_them():
    rows = np.random.default_rng(0).integers(0, 256, (64, 1), np.uint8)
    mean = ssm.ssm_descriptors(Frame(np.repeat(rows, 64, axis=1))).values.mean(axis=0).reshape(3, 10)
    np.testing.assert_allclose(mean[:, [0, 5]], 1, atol=1e-5)
    assert np.delete(mean, [0, 5], axis=1).max() < 0.95


def test_colour_statistics_of_plain_red():
    values = colour.colour_statistics(Frame(np.full((32, 32, 3), (255, 0, 0), np.uint8))).values.reshape(
        -1, 6
    )
    np.testing.assert_allclose(values, np.tile([1 / 3, 1, 0.5, *[1 / 255] * 3], (len(values), 1)), atol=1e-4)


def test_patches_ignore_brightness():
    one, other = (patches.patch_descriptors(Frame(GRAY // 2 + shift)).values for shift in (0, 100))
    np.testing.assert_allclose(one, other, atol=1e-4)


@pytest.mark.parametrize(("pose", "turn"), [(1, np.fliplr), (2, np.flipud), (4, np.transpose)])
def test_turning_an_image_permutes_its_sift_descriptors(pose, turn):
    image = np.ascontiguousarray(GRAY[:88, :88])
    one, other = (sift_at(np.ascontiguousarray(pixels), 4)[0] for pixels in (image, turn(image)))
    assert cdist(one[:, sources.POSED_SIFT.poses.permutations[pose]], other).min(axis=1).max() < 0.01


@pytest.mark.parametrize(
    "source", [sources.POSED_SIFT, sources.CHROMA_SIFT, sources.COLOUR, sources.PATCHES, sources.POSED_SSM]
)
def test_a_mirrored_descriptor_has_the_same_standard_form_and_the_twin_pose(source):
    values = source.describe(Frame(COLOUR)).values
    turned, poses = standardise(values, source.poses)
    twin, twin_poses = standardise(
        np.ascontiguousarray(values[:, source.poses.permutations[1]]), source.poses
    )
    assert np.mean((turned == twin).all(axis=1) & (twin_poses == poses ^ 1)) > 0.98

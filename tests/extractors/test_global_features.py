import cv2
import numpy as np
import pytest
from scipy import linalg, ndimage
from skimage.feature import hog as skimage_hog
from skimage.feature import local_binary_pattern

from extractors import colour, gabor, gist, gvh, hog, lbp, region_covariance, v1
from extractors.frame import Frame
from extractors.gradients import polar_gradients
from tests.pictures import photo_like, texture

GRAY = np.ascontiguousarray(photo_like()[..., 0])


def along(degrees, side=64):
    down, across = np.mgrid[:side, :side] - side / 2
    return across * np.cos(np.radians(degrees)) + down * np.sin(np.radians(degrees))


def grating(degrees, frequency, side=128):
    return np.rint(128 + 100 * np.cos(2 * np.pi * frequency * along(degrees, side))).astype(np.uint8)


def test_gradients_match_numpy():
    image = GRAY.astype(np.float32)
    down, across = (2 * slope[1:-1, 1:-1] for slope in np.gradient(image))
    magnitude, turns = (part[1:-1, 1:-1] for part in polar_gradients(image))
    np.testing.assert_allclose(magnitude, np.hypot(down, across), rtol=1e-5, atol=1e-5)
    error = np.angle(np.exp(2j * np.pi * turns - 1j * np.arctan2(down, across)))
    assert np.degrees(np.abs(error)).max() < 0.06


@pytest.mark.parametrize("degrees", [0, 27, 90, 135, 207, 333])
def test_a_ramp_fills_its_direction(degrees):
    frame = Frame(np.rint(128 + 7 * along(degrees, 24)).astype(np.uint8))
    assert hog.hog360(frame).sum(axis=(0, 1)).argmax() == degrees // 9
    assert hog.hog180(frame).sum(axis=(0, 1)).argmax() == degrees % 180 // 9


def test_hog360_matches_a_slow_vote():
    magnitude, turns = polar_gradients(GRAY / np.float32(255))
    gaps = np.abs((turns[..., None] * 40 - np.arange(40) + 20) % 40 - 20)
    votes = magnitude[..., None] * np.maximum(1 - gaps, 0)
    np.testing.assert_allclose(
        hog.hog360(Frame(GRAY)), votes.reshape(8, 8, 8, 10, 40).sum(axis=(1, 3)), atol=1e-4
    )


def test_hog180_agrees_with_scikit_image():
    image = texture("rings", 0, 256)
    theirs = skimage_hog(image, 20, (32, 32), (1, 1), block_norm="L1", feature_vector=False)[:, :, 0, 0]
    ours = hog.hog180(Frame(image))
    ours = ours + np.roll(ours, -1, axis=2)  # Their bins start where ours are centred.
    assert np.corrcoef((ours / ours.sum(axis=2, keepdims=True)).ravel(), theirs.ravel())[0, 1] > 0.95


def test_mirrored_hog_is_the_same_for_a_mirror_image():
    one, other = Frame(GRAY), Frame(GRAY[:, ::-1].copy())
    np.testing.assert_allclose(hog.mirrored_hog360(one), hog.mirrored_hog360(other), atol=5e-3)
    assert np.abs(hog.hog360(one) - hog.hog360(other)).max() > 0.5


def test_lbp_matches_scikit_image_along_the_axes():
    # scikit-image interpolates the diagonal neighbours, which the basic operator does not.
    codes = lbp.patterns(GRAY)
    axes = sum(((codes >> 2 * bit) & 1) << bit for bit in range(4))
    np.testing.assert_array_equal(axes, local_binary_pattern(GRAY, 4, 1)[1:-1, 1:-1])


@pytest.mark.parametrize("margin", lbp.MARGINS)
def test_lbp_matches_a_slow_version(margin):
    steps = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]
    image = GRAY.astype(int)
    slow = sum(
        (np.roll(image, (-y, -x), (0, 1)) >= image + margin) << bit for bit, (y, x) in enumerate(steps)
    )
    np.testing.assert_array_equal(lbp.patterns(GRAY, margin), slow[1:-1, 1:-1])


def test_a_flat_image_has_one_pattern():
    counts = lbp.lbp(Frame(np.full((18, 34), 9, np.uint8)))
    assert counts.shape == (4, 4, 256)
    assert (counts[..., 255] == 32).all() and counts.sum() == 16 * 32


@pytest.mark.parametrize("turn", [np.rot90, np.fliplr, np.flipud, np.transpose])
def test_multiscale_lbp_ignores_turns_and_mirrors(turn):
    turned = np.ascontiguousarray(turn(GRAY))
    np.testing.assert_allclose(lbp.multiscale_lbp(Frame(GRAY)), lbp.multiscale_lbp(Frame(turned)), atol=1e-6)


def test_gray_histograms_match_numpy():
    counts = gvh.gvh(Frame(GRAY))
    np.testing.assert_array_equal(counts[1, 2], np.histogram(GRAY[16:32, 40:60], 64, (0, 256))[0])
    assert counts.sum() == GRAY.size


def test_the_colour_histogram_tells_the_middle_from_its_surround():
    image = np.zeros((32, 32, 3), np.uint8)
    image[...], image[8:24, 8:24] = (0, 255, 0), (255, 0, 0)
    middle, surround = colour.colour_histogram(Frame(image)).reshape(2, *colour.BINS)
    assert middle[0, -1, -1] == middle.sum() == surround[6, -1, -1] == surround.sum() == 256


@pytest.mark.parametrize("index", [0, 3, 12, 22, 29])
def test_gabor_energies_match_filtering_in_space(index):
    frequency, angle = gabor.FREQUENCIES[index // 8], np.pi * (index % 8) / 8
    image = np.ascontiguousarray(photo_like(240, 240)[..., 0])
    down, across = np.mgrid[:240, :240]
    carrier = np.exp(-2j * np.pi * frequency * (across * np.cos(angle) + down * np.sin(angle)))
    sigma = 1 / (2 * np.pi * gabor.BANDWIDTH * frequency)
    slow = np.abs(ndimage.gaussian_filter((image - image.mean()) / 255 * carrier, sigma))[::4, ::4][
        18:-18, 18:-18
    ]
    fast = gabor.gabor_energies(Frame(image))[index, 18:-18, 18:-18]
    # The finest bands are cut off at two standard deviations.
    assert np.linalg.norm(fast - slow) < (0.12 if index < 8 else 0.04) * np.linalg.norm(slow)


@pytest.mark.parametrize(("scale", "orientation"), [(0, 0), (1, 2), (2, 5), (3, 4)])
def test_a_grating_excites_its_filter(scale, orientation):
    frame = Frame(grating(22.5 * orientation, gabor.FREQUENCIES[scale]))
    expected = 8 * scale + orientation
    assert gist.gist(frame).sum(axis=(0, 1)).argmax() == expected
    assert gabor.gabor_descriptors(frame).values.mean(axis=0).argmax() == expected
    assert v1.v1_map(frame).mean(axis=(1, 2)).argmax() == expected


def test_gist_is_the_mean_response_over_local_contrast():
    energies = gabor.gabor_energies(Frame(GRAY))
    contrast = ndimage.gaussian_filter(energies.mean(axis=0), gist.CONTRAST_SIGMA, mode="mirror")
    slow = (energies / (contrast + gist.CONTRAST_FLOOR)).reshape(32, 4, 4, 4, 5).mean(axis=(2, 4))
    np.testing.assert_allclose(gist.gist(Frame(GRAY)), slow.transpose(1, 2, 0), rtol=1e-3)


def test_region_covariance_distance_is_that_of_the_matrix_logarithms():
    images = [GRAY, cv2.blur(GRAY, (5, 5))]
    values = [region_covariance.pixel_values(image / np.float32(255)).reshape(-1, 7) for image in images]
    one, other = (
        linalg.logm(np.cov(rows.T, bias=True) / region_covariance.FLOOR + np.eye(7)) for rows in values
    )
    vectors = [region_covariance.region_covariance(Frame(image), (1,)) for image in images]
    assert np.linalg.norm(vectors[0] - vectors[1]) == pytest.approx(np.linalg.norm(one - other), rel=1e-3)

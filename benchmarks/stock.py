"""The baseline: the paper's pipeline on stock calls of OpenCV, scikit-image and scikit-learn."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.feature import hog, local_binary_pattern
from sklearn.cluster import KMeans

from extractors import gabor, ssm
from extractors.encoding.pyramid import cell_numbers, levels
from extractors.grid import grid_positions
from featcomb_app.images.view import working_shape

SIZE = 256


def read(path: Path) -> NDArray:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    return cv2.resize(image, working_shape(*image.shape, SIZE)[::-1], interpolation=cv2.INTER_AREA)


def local_descriptors(image: NDArray) -> tuple[dict[str, tuple[NDArray, NDArray]], NDArray]:
    """Descriptors and positions for each bag of words, and the Gabor magnitudes that GIST shares."""
    height, width = image.shape
    # A key point of size s spans about 6s pixels.
    points = [
        cv2.KeyPoint(x, y, radius / 3, 0)
        for radius in (4, 8, 12, 16)
        for y in range(radius, height - radius + 1, 10)
        for x in range(radius, width - radius + 1, 10)
    ]
    points, sift = cv2.SIFT_create().compute(image, points)
    sift = np.sqrt(sift / (sift.sum(axis=1, keepdims=True) + 1e-6))
    scaled = image.astype(np.float32) / 255

    responses = _gabor_magnitudes(scaled)
    rows, columns = responses.shape[1:]
    chosen = np.flatnonzero((np.arange(rows)[:, None] + np.arange(columns)) % 2)
    gab = np.sqrt(responses.reshape(len(responses), -1).T[chosen])
    gab /= np.sqrt((gab**2).sum(axis=1, keepdims=True) + gabor.CONTRAST_FLOOR)

    differences = []
    for radius, box in ssm.RINGS:
        smooth = cv2.blur(scaled, (box, box))
        padded = cv2.copyMakeBorder(smooth, radius, radius, radius, radius, cv2.BORDER_REFLECT)
        for down, across in ssm.ring_offsets(radius) + radius:
            squares = (smooth - padded[down : down + height, across : across + width]) ** 2
            differences.append(cv2.boxFilter(squares, -1, (5, 5), normalize=False)[2::5, 2::5])
    flat = np.reshape(differences, (30, -1))
    similarity = np.exp((flat.min(axis=0) - flat) / np.maximum(flat[:10].max(axis=0), ssm.NOISE)).T

    return {
        "sift": (sift, np.array([point.pt[::-1] for point in points]) / image.shape),
        "gab": (gab, _centres(rows, columns)[chosen]),
        "ssm": (similarity, _centres(*differences[0].shape)),
    }, responses


def features(path: Path, vocabularies: dict[str, KMeans]) -> dict[str, NDArray]:
    image = read(path)
    descriptors, responses = local_descriptors(image)
    pixels = _centres(*image.shape)
    cell = (image.shape[0] // 8, image.shape[1] // 8)
    found = {
        name: _histograms(vocabularies[name].predict(values.astype(np.float32)), positions, 500)
        for name, (values, positions) in descriptors.items()
    }
    # scikit-image's HOG has no signed form, so 40 unsigned bins stand in for it at the same cost.
    for name, bins in (("hog360", 40), ("hog180", 20)):
        found[name] = hog(image, bins, cell, (1, 1), block_norm="L1", feature_vector=False)[:8, :8, 0, 0]
    found["lbp"] = _histograms(local_binary_pattern(image, 8, 1).astype(int).ravel(), pixels, 256)
    found["gvh"] = _histograms(image.ravel() // 4, pixels, 64)
    pyramids = {
        name: np.concatenate([level.ravel() for level in levels(cells, np.add)])
        for name, cells in found.items()
    }
    pyramids["gist"] = np.ravel(
        [cv2.resize(response, (4, 4), interpolation=cv2.INTER_AREA) for response in responses]
    )
    return {name: (values / values.sum()).astype(np.float32) for name, values in pyramids.items()}


def _gabor_magnitudes(image: NDArray) -> NDArray:
    """One pair of small filters for each orientation, on an image that is halved for each scale."""
    shape, magnitudes = (image.shape[1] // 4, image.shape[0] // 4), []
    for _ in gabor.FREQUENCIES:
        for pair in _gabor_filters():
            magnitudes.append(
                cv2.resize(cv2.magnitude(*(cv2.filter2D(image, -1, part) for part in pair)), shape)
            )
        image = cv2.pyrDown(image)
    return np.array(magnitudes)


@cache
def _gabor_filters() -> list[list[NDArray]]:
    wavelength = 1 / gabor.FREQUENCIES[0]
    sigma = wavelength / (2 * np.pi * gabor.BANDWIDTH)
    return [
        [
            cv2.getGaborKernel((15, 15), sigma, angle, wavelength, 1, phase, cv2.CV_32F)
            for phase in (0, np.pi / 2)
        ]
        for angle in np.pi * np.arange(gabor.ORIENTATIONS) / gabor.ORIENTATIONS
    ]


def _centres(rows: int, columns: int) -> NDArray:
    return grid_positions((np.arange(rows) + 0.5) / rows, (np.arange(columns) + 0.5) / columns)


def _histograms(codes: NDArray, positions: NDArray, bins: int) -> NDArray:
    return np.bincount(cell_numbers(positions, 4) * bins + codes, minlength=16 * bins).reshape(4, 4, bins)

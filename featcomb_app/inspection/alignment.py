"""Pose normalisation for a part on a plain background: where it lies, and how far it is turned."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Pixels
from featcomb_app.inspection.cells import resized

#: The shape of a part's outline in polar coordinates: angles, then radii.
OUTLINE = (180, 40)
_THUMBNAIL = 112
#: Aligning must leave less than this share of the differences between silhouettes.
_WORTHWHILE = 0.4

#: Left, top, width and height, from the centre of the aligned part, in shares of the frame's longer side.
Box = tuple[float, float, float, float]


def learn_alignment(images: Sequence[Pixels]) -> tuple[Floats, Box] | None:
    """The part's outline and the box that holds it, or None if the images gain little from being aligned."""
    silhouettes = [_silhouette(pixels) for pixels in images]
    if len({one.shape for one in silhouettes}) > 1:
        return None
    outlines = [_outline(one)[0] for one in silhouettes]
    outline = outlines[0]
    for _ in range(2):
        outline = np.mean([np.roll(one, -round(_turn(one, outline) / 2), axis=0) for one in outlines], axis=0)
    # With its long axis level, the part fits the smallest box.
    outline = np.roll(outline, round(np.angle(np.fft.rfft(outline.sum(axis=1))[2], deg=True) / 4), axis=0)
    around = (2 * _THUMBNAIL, 2 * _THUMBNAIL)
    aligned = [
        cv2.warpAffine(one, _motion(one, outline, (-1, -1, 2, 2), _THUMBNAIL), around) for one in silhouettes
    ]
    before, after = (np.abs(np.diff(stack, axis=0)).sum() for stack in (silhouettes, aligned))
    covered = np.mean(aligned, axis=0) > 0.1
    # A part in a fixture moves little, compared with its own area.
    if not covered.any() or after >= _WORTHWHILE * before or before < 0.2 * np.sum(silhouettes):
        return None
    left, top, width, height = (one / _THUMBNAIL for one in cv2.boundingRect(covered.astype(np.uint8)))
    margin = 0.06 * max(width, height)
    return outline, (left - 1 - margin, top - 1 - margin, width + 2 * margin, height + 2 * margin)


def alignment(pixels: Pixels, outline: Floats, box: Box) -> NDArray:
    """The affine matrix that takes the pixels into the box."""
    return _motion(_silhouette(pixels), outline, box, max(pixels.shape[:2]))


def _motion(silhouette: Floats, outline: Floats, box: Box, side: int) -> NDArray:
    own, centre = _outline(silhouette)
    x, y = ((one + 0.5) * side / _THUMBNAIL - 0.5 for one in centre)
    matrix: NDArray = cv2.getRotationMatrix2D((x, y), _turn(own, outline), 1)
    matrix[:, 2] -= x + box[0] * side, y + box[1] * side
    return matrix


def _silhouette(pixels: Pixels) -> Floats:
    """Near 1 on the part, and 0 on the ground and on faint shadows."""
    scale = _THUMBNAIL / max(pixels.shape[:2])
    shape = tuple(max(1, round(side * scale)) for side in pixels.shape[:2])
    small = np.atleast_3d(resized(pixels, shape)).astype(np.float32)
    ground = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), axis=0)
    # Shining metal may match the ground, but it has edges, which shadows lack.
    edges = np.atleast_3d(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3))))
    difference = (np.abs(small - ground) + edges).sum(axis=2)
    contrast = cv2.morphologyEx(difference, cv2.MORPH_CLOSE, np.ones((5, 5)))
    return ((contrast / (np.percentile(contrast, 99.5) + 1) - 0.3) * 8).clip(0, 1).astype(np.float32)


def _outline(silhouette: Floats) -> tuple[NDArray, tuple[float, float]]:
    solid = (silhouette > 0.99).astype(np.uint8)
    # What happens inside the part must not move its centre.
    rims, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    moments = cv2.moments(cv2.fillPoly(silhouette + np.float32(1e-6), rims, 1))
    centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    flags = cv2.INTER_LINEAR + cv2.WARP_FILL_OUTLIERS
    polar = cv2.warpPolar(cv2.blur(silhouette, (3, 3)), OUTLINE[::-1], centre, 0.7 * _THUMBNAIL, flags)
    return polar * np.sqrt(np.arange(OUTLINE[1], dtype=np.float32)), centre


def _turn(own: NDArray, outline: NDArray) -> float:
    """The angle, in degrees, at which two outlines agree best."""
    spectrum = (np.fft.rfft(own, axis=0) * np.fft.rfft(outline, axis=0).conj()).sum(axis=1)
    return float(np.fft.irfft(spectrum, 3600).argmax() / 10)

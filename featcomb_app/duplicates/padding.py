"""Takes off the plain corners and bars that turning or letterboxing adds.

Their edges are the strongest thing in a thumbnail, and are shared by images that have nothing else in common.
"""

import cv2
import numpy as np

from extractors.arrays import Floats, Pixels
from featcomb_app.duplicates.fingerprints import SIDE, Records, smoothed, thumbnails

#: Gray levels by which padding may vary.
TOLERANCE = 3
#: The picture inside padding has no holes or bays: it fills this much of its hull, and that of a rectangle.
SOLID, RECTANGULAR = 0.93, 0.84
#: The picture's share of the frame.
SMALLEST, LARGEST = 0.25, 0.98
#: In anything smaller, too little would be left inside the edge.
ICON_SIDE = 40


def unpadded(records: Records) -> tuple[Floats, Floats]:
    """Thumbnails that their pictures fill, and the pictures' widths over heights."""
    images, aspects = thumbnails(records), 2 ** (records["aspect"] / np.float32(16))
    plain = np.abs(images - images[:, :1, :1]) <= TOLERANCE
    # Unlike a clear sky or a shadow, padding is black, or else the same on opposite sides.
    plain = plain & plain[:, ::-1, ::-1] | (images <= TOLERANCE)
    padded = plain[:, :: SIDE - 1, :: SIDE - 1].sum(axis=(1, 2)) >= 2
    padded &= (plain.mean(axis=(1, 2)) < 1 - SMALLEST) & (records["source_side"] >= ICON_SIDE)
    for row in np.flatnonzero(padded):
        images[row], aspects[row] = _picture(images[row], (~plain[row]).astype(np.uint8), aspects[row])
    return images, aspects


def _picture(image: Floats, varied: Pixels, aspect: float) -> tuple[Floats, float]:
    contours = cv2.findContours(varied, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    outline = cv2.convexHull(np.vstack(contours))
    inside = cv2.fillConvexPoly(np.zeros_like(varied), outline, 1)
    area = cv2.countNonZero(inside)
    if area > LARGEST * SIDE**2 or cv2.countNonZero(varied) < SOLID * area:
        return image, aspect
    proportions = np.array([aspect, 1], np.float32)
    centre, (width, height), angle = cv2.minAreaRect(outline.astype(np.float32) * proportions)
    if cv2.contourArea(outline) * aspect < RECTANGULAR * width * height:
        return image, aspect
    # The cells along the picture's edge are part padding.
    known = cv2.erode(inside, np.ones((3, 3), np.uint8), iterations=2).astype(np.float32)
    spread, weight = smoothed(np.stack([image * known, known]), SIDE, 2)
    filled = np.where(known, image, (spread + 0.01 * image[varied > 0].mean()) / (weight + 0.01))
    corners = cv2.boxPoints((centre, (width, height), angle))[:3] / proportions
    frame = np.array([[0, SIDE - 1], [0, 0], [SIDE - 1, 0]], np.float32)
    mapping = cv2.getAffineTransform(corners, frame)
    upright = cv2.warpAffine(
        filled, mapping, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(upright, np.float32), width / height

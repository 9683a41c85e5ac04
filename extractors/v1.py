"""A V1-like map (Pinto, Cox and DiCarlo 2008): Gabor responses, normalised by their neighbours and pooled."""

import cv2
import numpy as np

from extractors.arrays import Floats
from extractors.frame import Frame
from extractors.gabor import gabor_energies

SIDE = 16
FLOOR = 0.002


def v1_map(frame: Frame) -> Floats:
    """Shape (32, 16, 16), less its mean."""
    energies = frame.shared(gabor_energies)
    surround = np.sqrt(np.maximum(cv2.blur((energies**2).mean(axis=0), (3, 3)), 0)) + np.float32(FLOOR)
    pooled = np.array(
        [cv2.resize(response / surround, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for response in energies]
    )
    return pooled - pooled.mean()

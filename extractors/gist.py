"""GIST (Oliva and Torralba 2001): Gabor energy on a coarse grid, after local contrast is evened out.

The original evens out the contrast of the image before filtering; here the responses are divided by
their local mean instead, so that one set of responses serves the Gabor words too.
"""

import cv2
import numpy as np

from extractors.arrays import Floats
from extractors.encoding.pyramid import cell_edges
from extractors.frame import Frame
from extractors.gabor import gabor_energies

SIDE = 4
#: The reach of the local mean, in points of the responses, and the contrast that is left as it is.
CONTRAST_SIGMA = 4
CONTRAST_FLOOR = 0.002


def gist(frame: Frame) -> Floats:
    """Mean response by cell and filter, shape (4, 4, 32)."""
    energies = frame.shared(gabor_energies)
    contrast = cv2.GaussianBlur(energies.mean(axis=0), (0, 0), CONTRAST_SIGMA) + np.float32(CONTRAST_FLOOR)
    cells = _averager(energies.shape[1]) @ (energies / contrast) @ _averager(energies.shape[2]).T
    return cells.transpose(1, 2, 0)


def _averager(length: int) -> Floats:
    sizes = np.diff(cell_edges(length, SIDE))
    return np.repeat(np.diag(1 / sizes), sizes, axis=1).astype(np.float32)

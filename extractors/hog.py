"""Pyramids of histograms of oriented gradients (Dalal and Triggs 2005; Bosch, Zisserman and Munoz 2007)."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from extractors.compiled import compiled
from extractors.encoding.pyramid import cell_edges
from extractors.frame import Frame
from extractors.gradients import gradients

BINS = 40
SIDE = 8


def hog360(frame: Frame) -> Floats:
    """Gradient magnitude by cell and direction, shape (8, 8, 40); bin ``b`` is centred on 9b degrees."""
    magnitude, turns = frame.shared(gradients, 0)
    cells = np.zeros((SIDE, SIDE, BINS + 2), np.float32)
    _vote(magnitude, turns, cell_edges(len(turns), SIDE), cell_edges(turns.shape[1], SIDE), cells)
    cells[..., :2] += cells[..., BINS:]
    return cells[..., :BINS]


def hog180(frame: Frame) -> Floats:
    """The same with opposite directions joined, shape (8, 8, 20)."""
    oriented = frame.shared(hog360)
    return oriented[..., : BINS // 2] + oriented[..., BINS // 2 :]


def mirrored_hog360(frame: Frame) -> Floats:
    """The mean of the image's ``hog360`` and its mirror image's."""
    oriented = frame.shared(hog360)
    return (oriented + oriented[:, ::-1, (BINS // 2 - np.arange(BINS)) % BINS]) / 2


@compiled
def _vote(magnitude: Floats, turns: Floats, rows: NDArray, columns: NDArray, cells: Floats) -> None:
    for i in range(SIDE):
        for y in range(rows[i], rows[i + 1]):
            for j in range(SIDE):
                for x in range(np.uint64(columns[j]), np.uint64(columns[j + 1])):
                    position = turns[y, x] * np.float32(BINS)
                    lower = np.uint32(position)
                    share = magnitude[y, x] * (position - np.float32(lower))
                    cells[i, j, lower] += magnitude[y, x] - share
                    cells[i, j, lower + np.uint32(1)] += share

"""The part of a confusion matrix that a person can read."""

import heapq
import math
from dataclasses import dataclass

MOST_CLASSES = 110
MOST_PAIRS = 12
SHADES = 6


@dataclass(frozen=True)
class Confusion:
    label: str
    predicted: str
    images: int
    #: Of the images of the true class.
    share: float

    @property
    def shade(self) -> int:
        """From 0 for none to ``SHADES``. The root keeps a few mistakes visible beside a full diagonal."""
        return math.ceil(SHADES * math.sqrt(self.share))


def _cell(classes: list[str], counts: list[list[int]], row: int, column: int, total: int) -> Confusion:
    return Confusion(classes[row], classes[column], counts[row][column], counts[row][column] / max(total, 1))


def matrix(classes: list[str], counts: list[list[int]]) -> list[list[Confusion]]:
    """Rows of cells in the classes' order; of too many classes, those that take part in the most mistakes."""
    totals = [sum(row) for row in counts]
    mistakes = [totals[i] + sum(column) - 2 * column[i] for i, column in enumerate(zip(*counts, strict=True))]
    shown = sorted(heapq.nlargest(MOST_CLASSES, range(len(classes)), key=mistakes.__getitem__))
    return [[_cell(classes, counts, row, column, totals[row]) for column in shown] for row in shown]


def commonest(classes: list[str], counts: list[list[int]]) -> list[Confusion]:
    cells = ((i, j) for i, row in enumerate(counts) for j, count in enumerate(row) if count and i != j)
    largest = heapq.nlargest(MOST_PAIRS, cells, key=lambda cell: counts[cell[0]][cell[1]])
    return [_cell(classes, counts, row, column, sum(counts[row])) for row, column in largest]

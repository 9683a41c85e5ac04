"""The part of a confusion matrix that a person can read."""

import heapq
import math
from dataclasses import dataclass

from featcomb_app.reports.tables import Row, Table
from featcomb_app.text import counted, percent

MOST_CLASSES = 120
MOST_COLUMNS = 20
MOST_PAIRS = 10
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


@dataclass(frozen=True)
class Block:
    """Some columns of the matrix, with their own rows and every other row that has an image in them.

    Classes go by their numbers, from 1.
    """

    columns: list[int]
    rows: dict[int, list[Confusion]]


def blocks(classes: list[str], counts: list[list[int]]) -> list[Block]:
    """Each fits the width of a sheet. Of too many classes, those in the most mistakes are shown."""
    totals = [sum(row) for row in counts]
    mistakes = [totals[i] + sum(column) - 2 * column[i] for i, column in enumerate(zip(*counts, strict=True))]
    shown = sorted(heapq.nlargest(MOST_CLASSES, range(len(classes)), key=mistakes.__getitem__))
    width = math.ceil(len(shown) / math.ceil(len(shown) / MOST_COLUMNS))
    found = []
    for columns in (shown[start : start + width] for start in range(0, len(shown), width)):
        rows = [row for row in shown if row in columns or any(counts[row][column] for column in columns)]
        cells = {row + 1: [_cell(classes, counts, row, at, totals[row]) for at in columns] for row in rows}
        found.append(Block([column + 1 for column in columns], cells))
    return found


def commonest(classes: list[str], counts: list[list[int]]) -> Table:
    totals = [sum(row) for row in counts]
    cells = ((i, j) for i, row in enumerate(counts) for j, count in enumerate(row) if count and i != j)
    largest = heapq.nlargest(MOST_PAIRS, cells, key=lambda cell: (counts[cell[0]][cell[1]], -totals[cell[0]]))
    pairs = [_cell(classes, counts, row, column, totals[row]) for row, column in largest]
    rows = [Row([one.label, one.predicted, counted(one.images), percent(one.share)]) for one in pairs]
    header = ["true class", "taken for", "images", "share of the class"]
    return Table("The most confused pairs", "", header, rows, words=(0, 1))

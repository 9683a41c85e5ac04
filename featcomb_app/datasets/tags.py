"""Tags as people keep them: columns of yes and no, joined cells, a row a tag, or copies in folders."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from featcomb_app.datasets.examples import Example
from featcomb_app.datasets.headers import LABEL_HEADERS
from featcomb_app.datasets.spreadsheet import yes_or_no
from featcomb_app.datasets.tables import Row, Table
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import Label, Tags, clean_label, plain_name
from featcomb_app.tasks.numerals import is_missing
from featcomb_app.tasks.tags import MultiLabel, split_tags


def is_yes_or_no(cell: str) -> bool:
    return yes_or_no(cell) is not None


def read_tags(table: Table, rows: list[Row], columns: list[str]) -> tuple[list[Tags], tuple[str, ...]]:
    """Each row's tags, and the tags that have a column of their own."""
    by_column, own = [], []
    for column in columns:
        cells = [row.cells[column] for row in rows]
        filled = [cell for cell in cells if not is_missing(cell)]
        holds_names = plain_name(column) in LABEL_HEADERS + MultiLabel.headers
        if holds_names or (2 * sum(map(is_yes_or_no, filled)) <= len(filled) and _any_word(filled)):
            by_column.append(split_tags(cells))
            continue
        if "|" in column:
            raise FeatcombError(f"{table}: a tag can't hold '|', as the column {column!r} does. Rename it.")
        own.append(clean_label(column))
        by_column.append([_answer(table, row, column) for row in rows])
    return list(map(_together, zip(*by_column, strict=True))), tuple(own)


def _any_word(cells: list[str]) -> bool:
    """A column of lone numbers is a grade or a count, not the names of tags."""
    return any(not re.fullmatch(r"-?\d+(\.\d+)?", cell.strip()) for cell in cells)


def _answer(table: Table, row: Row, column: str) -> Tags:
    cell, tag = row.cells[column], frozenset({clean_label(column)})
    if is_missing(cell):
        return Tags(frozenset(), tag)
    if (answer := yes_or_no(cell)) is None:
        raise FeatcombError(
            f"{table.place(row)}: {cell!r} in the column {column!r} is not yes or no. "
            "Write 1 or 0, or leave it blank where it is not known."
        )
    return Tags(tag if answer else frozenset())


def _together(labels: Iterable[Label]) -> Tags:
    all_tags = [label for label in labels if isinstance(label, Tags)]
    present = frozenset[str]().union(*(tags.present for tags in all_tags))
    return Tags(present, frozenset[str]().union(*(tags.unknown for tags in all_tags)) - present)


def merge_tags(examples: list[Example], identity: Callable[[Example], Hashable]) -> list[Example]:
    """One example for each image of a split, with the tags of all its mentions."""
    mentions = defaultdict(list)
    for example in examples:
        mentions[identity(example), example.split].append(example)
    return [replace(same[0], label=_together(one.label for one in same)) for same in mentions.values()]


def merge_copies(examples: list[Example]) -> list[Example]:
    """Files with the same bytes are one image. Only those that share their size are read."""
    sizes: dict[Path | None, int] = {}
    for example in examples:
        with suppress(OSError):
            sizes[example.file] = example.file.stat().st_size if example.file else 0
    counts = Counter(sizes.values())

    def content(example: Example) -> Hashable:
        if example.file and (size := sizes.get(example.file)) and counts[size] > 1:
            with suppress(OSError), example.file.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
        return example.name

    return merge_tags(examples, content)

"""A list's header: where it is, and the names by which its columns are known."""

import re
from collections import Counter
from collections.abc import Sequence

from featcomb_app.datasets.find import is_named_as_image
from featcomb_app.tasks.labels import plain_name

MOST_LINES_ABOVE_HEADER = 50
# As `plain_name` gives them, and in order of preference.
PATH_HEADERS = (
    *("path", "filepath", "imagepath", "imgpath", "filename", "file", "imagefile", "imagefilename"),
    *("imagename", "image", "img", "paths", "filepaths", "filenames", "files", "images"),
    *("imageid", "imgid", "fileid", "photoid", "imgname", "fname"),
)
LABEL_HEADERS = ("label", "class", "category", "classname", "labelname", "classlabel", "labels")
MASK_HEADERS = ("mask", "maskpath", "maskfile", "maskfilename", "masks")
RESERVED_HEADERS = "path", "label", "group", "split", "mask", "predicted", "reviewed", "confidence", "status"
#: Never taken for the labels unless they are named.
REMARK_HEADERS = ("note", "notes", "comment", "comments", "remark", "remarks", "index", "unnamed0", "column1")

_ID = re.compile(r"(?i:(^|[\W_])id($|[\W_]))|[a-z](Id|ID)$")


def is_id_header(name: str) -> bool:
    """
    >>> [is_id_header(name) for name in ("ID", "id_code", "SampleId", "acid")]
    [True, True, True, False]
    """
    return bool(_ID.search(name.strip()))


def named(columns: list[str], headers: tuple[str, ...]) -> list[str]:
    """The columns that have one of the names, the preferred first."""
    return [column for header in headers for column in columns if plain_name(column) == header]


def find_header(grid: list[list[str]]) -> tuple[int, int, list[str]]:
    """How sure the find is, the index of the first row of data, and the header. A title may stand above."""
    rows = [(at, cells) for at, cells in enumerate(grid[:MOST_LINES_ABOVE_HEADER]) if filled_width(cells)]
    if not rows:
        return 0, len(grid), []
    first_image = next((n for n, (_, cells) in enumerate(rows) if any(map(is_named_as_image, cells))), None)
    usual = Counter(filled_width(cells) for _, cells in rows[first_image:][::-1]).most_common(1)[0][0]
    above = [(at, cells) for at, cells in rows[:first_image] if filled_width(cells) >= min(usual, 2)]
    for at, cells in above:
        if any(plain_name(cell) in PATH_HEADERS for cell in cells):
            return 4, at + 1, cells
    for at, cells in above:
        if filled_width(cells) >= max(usual, 2) and any(map(is_id_header, cells)):
            return 3, at + 1, cells
    wide = [(at, cells) for at, cells in above if filled_width(cells) >= usual]
    if first_image is not None:
        at, cells = wide[-1] if wide else rows[first_image]
        is_header = bool(wide)
    else:
        at, cells = (wide or rows)[0]
        is_header = not any(map(str.isdigit, cells[0]))
    sureness = 0 if len(cells) == 1 else 1 if first_image is None else 2
    if is_header:
        return sureness, at + 1, cells
    return sureness, at, ["path", "label"] if usual == 2 else [""] * len(cells)


def filled_width(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)

"""Tags: multi-label classification, with any number of names an image."""

import logging
import re
from collections.abc import Collection, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.errors import FeatcombError
from featcomb_app.learning.targets.metrics import tag_figures
from featcomb_app.learning.targets.tags import SEPARATOR, TagCalibration, TagTarget
from featcomb_app.learning.targets.target import Answer
from featcomb_app.tasks.evaluations import TagEvaluation
from featcomb_app.tasks.labels import Label, Tags, clean_label, names_in, plain_name
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.task import Cell, HeldOut, Task, Tested
from featcomb_app.text import percent

logger = logging.getLogger(__name__)

MOST_TAGS = 1000
MOST_OFFERED = 6
_SEPARATORS = "|;,"
_NO_TAGS = frozenset({"", "none", "notag", "notags", "untagged"})
# As a data frame saves a list.
_BRACKETED = re.compile(r"""\[\s*((?:(?:'[^']*'|"[^"]*"|\d+)[\s,]*)*)\]""")


class MultiLabel(Task):
    name = "tags"
    nouns = "tag", "tags"
    metric = "mean average precision"
    calibration_type = TagCalibration
    is_multilabel = True
    separators = _SEPARATORS
    headers = "tags", "tag"
    extra_features = ("spots",)

    def is_blank(self, cell: str) -> bool:
        return False

    def parse(self, cells: Sequence[Cell], known: Collection[str] = (), delimiter: str = ",") -> list[Label]:
        return [*split_tags([text for text, _ in cells], known, separators=SEPARATOR)]

    def split(self, text: str) -> list[str]:
        return list(filter(None, text.split(SEPARATOR)))

    def make_target(
        self, labels: Sequence[Label], groups: Indices, known: Sequence[str] = (), where: str = ""
    ) -> tuple[TagTarget, list[str]]:
        given = {tag for label in labels for tag in names_in(label)}
        names = list(dict.fromkeys([*known, *sorted(given)]))
        if len(names) > MOST_TAGS:
            raise FeatcombError(
                f"There are {len(names)} tags, and the limit is {MOST_TAGS}. Check the labels."
            )
        marks = _indicators(labels, names)
        if not ((marks == 1).any(axis=0) & (marks == 0).any(axis=0)).any():
            raise FeatcombError(
                f"There is no tag that some images have and others lack{where}. "
                "A blank in a tag's column is unknown: write 0 or no where the tag is absent."
            )
        return TagTarget.of(marks, groups), names

    def estimate(self, held_out: HeldOut) -> dict[str, Any]:
        target, names = cast(TagTarget, held_out.target), held_out.names
        if not target.measurable.all():
            logger.warning("%s", self.unmeasured([names[tag] for tag in np.flatnonzero(~target.measurable)]))
        marks = target.labels[held_out.rows]
        thresholds = cast(TagCalibration, held_out.calibration).thresholds
        return {"tags": tag_figures(marks, held_out.outputs, names, thresholds, target.measurable)}

    def evaluate(self, tested: Tested, **common: Any) -> TagEvaluation:
        names, calibration = tested.names, cast(TagCalibration, tested.calibration)
        marks = _indicators(tested.labels, names)
        probabilities = np.array([self.outputs(one, names) for one in tested.predictions])
        figures = tag_figures(marks, probabilities, names, calibration.thresholds, np.ones(len(names), bool))
        is_wrong = (np.isfinite(marks) & (calibration.assigned(probabilities) != marks)).any(axis=1)
        return TagEvaluation(**common, **vars(figures), mistakes=tested.mistakes(is_wrong))

    def describe(self, prediction: Prediction) -> str:
        every_tag = ", ".join(f"{tag} {percent(chance)}" for tag, chance in prediction.top.items())
        return f"{prediction.label or 'no tags'} [{every_tag}]"

    def choices(self, answer: Answer | Prediction) -> list[tuple[str, float | None]]:
        """In the order of their names, so that a tag has the same key on every card."""
        return sorted(list(answer.top.items())[:MOST_OFFERED])


def _indicators(labels: Sequence[Label], names: Sequence[str]) -> NDArray[np.float32]:
    """A row an image and a column a tag: 1, 0, or NaN for unknown."""
    columns = {name: at for at, name in enumerate(names)}
    marks = np.zeros((len(labels), len(names)), np.float32)
    for row, label in zip(marks, cast(Sequence[Tags], labels), strict=True):
        for tags, mark in ((label.unknown, np.nan), (label.present, 1)):
            row[[columns[tag] for tag in tags if tag in columns]] = mark
    return marks


def joined_parts(text: str) -> list[str]:
    return [clean_label(part) for part in re.split(f"[{_SEPARATORS}]", text) if part.strip()]


def split_tags(
    cells: Sequence[str], known: Collection[str] = (), separators: str = _SEPARATORS
) -> list[Tags]:
    """Cells are split at the first of the separators that any holds, so that a tag may hold the others.

    >>> [sorted(tags.present) for tags in split_tags(["rust|spots, dark", "miner", "rust; miner", ""])]
    [['rust', 'spots, dark'], ['miner'], ['miner', 'rust'], []]
    """
    cells = list(map(_unbracketed, cells))
    separator = next((mark for mark in separators if any(mark in cell for cell in cells)), "|")
    pieces = [[clean_label(part) for part in cell.split(separator) if part.strip()] for cell in cells]
    names = {name.casefold() for name in (*known, *(piece for parts in pieces for piece in parts))}

    def tags_in(piece: str) -> list[str]:
        parts = joined_parts(piece)
        if piece not in known and all(part.casefold() in names for part in parts):
            return [part for part in parts if part != "-" and (plain_name(part) or part) not in _NO_TAGS]
        return [piece]

    return [Tags(frozenset(tag for piece in parts for tag in tags_in(piece))) for parts in pieces]


def _unbracketed(cell: str) -> str:
    if match := _BRACKETED.fullmatch(cell.strip()):
        return "|".join(item.strip("'\"") for item in re.findall(r"""'[^']*'|"[^"]*"|\d+""", match[1]))
    return cell

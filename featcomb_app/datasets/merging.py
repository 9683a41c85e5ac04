"""Several DATA to one set of examples: the last label of an image wins, and its split never changes."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from featcomb_app.datasets.class_folders import split_around
from featcomb_app.datasets.examples import SPLITS_FOR, Example, Part, Purpose
from featcomb_app.datasets.lists import identity
from featcomb_app.errors import FeatcombError
from featcomb_app.files import absolute

logger = logging.getLogger(__name__)


def merged(parts: Sequence[Part], purpose: Purpose, data: Sequence[Path]) -> list[Example]:
    """The examples that serve the purpose. `data` are the places that were named, apart from corrections."""
    _check_splits([part for part in parts if not part.decisions], purpose)
    if len(parts) == 1 and not (parts[0].left_out or parts[0].decisions):
        return [_finished(example) for example in parts[0].examples if _serves(example, purpose)]

    keyed = [[(identity(example.source), example) for example in part.examples] for part in parts]
    originals: dict[Hashable, Example] = {}
    for part, examples in zip(parts, keyed, strict=True):
        originals = dict(examples) | originals if not part.decisions else originals
    has_splits = any(example.split for example in originals.values())

    @cache
    def split_of(folder: Path) -> str | None:
        return split_around(absolute(folder) / "_", chosen=data)

    images: dict[Hashable, list[Example]] = {}
    left_out: set[Hashable] = set()
    relabelled = held_back = 0
    for part, examples in zip(parts, keyed, strict=True):
        later = defaultdict(list)
        for key, example in examples:
            if (original := originals.get(key)) is not None:
                before = images.get(key, [original])[0]
                relabelled += key in images and before.label != example.label
                example = _corrected(before, example, part) if key in images or part.decisions else example
            elif example.file:  # A correction of an image that is new to the data is for training.
                is_for_training = has_splits or example.file in part.earlier
                example = replace(
                    example, split=split_of(example.file.parent) or ("train" if is_for_training else None)
                )
            held_back += bool(part.decisions) and not _serves(example, purpose)
            later[key].append(example)
        images |= later
        left_out -= later.keys() if part.decisions else set()
        left_out |= set(map(identity, part.left_out))

    if relabelled:
        logger.info("%d image(s) take their label from later data instead of earlier.", relabelled)
    if held_back:
        logger.warning(
            "%d corrected image(s) are in another split, so they are not used to %s.", held_back, purpose
        )
    if left_out:
        logger.info("Left out %d image(s) that are marked so.", len(left_out))
    kept = (example for key, same in images.items() if key not in left_out for example in same)
    return [_finished(example) for example in kept if _serves(example, purpose)]


def _corrected(before: Example, later: Example, part: Part) -> Example:
    """A folder that is named on its own is wanted whole, though an earlier DATA has it as a split."""
    return replace(
        before,
        label=later.label,
        group=later.group or before.group,
        mask=before.mask if later.mask is None else later.mask,
        split=before.split if part.is_list and later.split is None else later.split,
    )


def _serves(example: Example, purpose: Purpose) -> bool:
    """A row that is blank in a column of splits is in none."""
    return purpose == "all" or example.split is None or example.split in SPLITS_FOR[purpose]


def _finished(example: Example) -> Example:
    return replace(example, split=None) if example.split == "" else example


def _check_splits(parts: Sequence[Part], purpose: Purpose) -> None:
    for part in parts:
        if purpose == "all" or all(example.split is None for example in part.examples):
            continue
        wanted = " or ".join(SPLITS_FOR[purpose])
        if not (count := sum(_serves(example, purpose) for example in part.examples)):
            lacking = (
                f"no row marked {wanted}"
                if part.is_list
                else f"no {SPLITS_FOR[purpose][0]} folder of classes"
            )
            advice = "remove the column" if part.is_list else "name its folder"
            raise FeatcombError(
                f"{part.name} holds splits, but {lacking}. To {purpose} on another, {advice}."
            )
        logger.info(
            "%s holds splits: using the %d of %d images in %s.", part.name, count, len(part.examples), wanted
        )

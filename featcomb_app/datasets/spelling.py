"""One spelling for each class or tag, whatever letter case and spreadsheets have made of it."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from featcomb_app.datasets.examples import Example, Part
from featcomb_app.datasets.spreadsheet import could_become, looks_rewritten
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import names_in, respelled

logger = logging.getLogger(__name__)

#: Up to this length, names that stand side by side and differ in case are meant to: a and A, Aa and AA.
_LONGEST_SYMBOL = 2


def names_of(parts: Iterable[Part]) -> set[str]:
    return {name for part in parts for name in part.tags}.union(
        *(names_in(example.label, unknown_too=True) for part in parts for example in part.examples)
    )


def in_one_spelling(parts: Sequence[Part], known: Collection[str]) -> list[Part]:
    """A list's labels are spelled as the model's and the folders' are, which no spreadsheet has touched."""
    sure = {*known, *names_of([part for part in parts if not part.is_list])}
    parts = [
        _respelled_part(part, before_saving(part.name, names_of([part]), sure)) if part.is_list else part
        for part in parts
    ]
    spellings = _case_spellings(parts, known)
    return [_respelled_part(part, spellings) for part in parts]


def before_saving(place: str, labels: Collection[str], names: Collection[str]) -> dict[str, str]:
    """For each label that is none of the `names`, the one that a spreadsheet has turned into it."""
    spellings = {}
    for label in sorted(set(labels).difference(names)):
        matches = sorted(name for name in names if could_become(name, label))
        if len({name.casefold() if len(name) > _LONGEST_SYMBOL else name for name in matches}) > 1:
            raise FeatcombError(
                f"{place}: the label {label!r} could be {' or '.join(map(repr, matches))}, as a spreadsheet "
                "saves them. Format the column as text and write the name in full."
            )
        # Beside its look-alike, a label is no accident of saving: that would have changed both.
        if matches and matches[0] not in labels:
            logger.info("%s: reading the label %r as %r.", place, label, matches[0])
            spellings[label] = matches[0]
        elif matches and len(label) > _LONGEST_SYMBOL:
            spellings[label] = matches[0]
        elif looks_rewritten(label):
            logger.warning("%s: a spreadsheet may have rewritten the label %r. Check it.", place, label)
    return spellings


def _case_spellings(parts: Sequence[Part], known: Collection[str]) -> dict[str, str]:
    """The model's spelling wins, then the commonest among the training images."""
    counts: Counter[str] = Counter()
    places = defaultdict(set, {name: {(-1, "")} for name in known})
    for position, part in enumerate(parts):
        for example in part.examples:
            for name in names_in(example.label, unknown_too=True):
                counts[name] += example.split in (None, "train")
                places[name].add((position, example.split or ""))
    variants = defaultdict(list)
    for name in sorted(places, key=lambda name: (name not in known, -counts[name], min(places[name]), name)):
        variants[name.casefold()].append(name)

    spellings = {}
    for first, *others in variants.values():
        side_by_side = any(places[first] & places[other] for other in others)
        if len(first) <= _LONGEST_SYMBOL and side_by_side:
            continue
        for other in others:
            if other not in known:
                logger.warning("Reading %r as %r: they differ only in letter case.", other, first)
                spellings[other] = first
    return spellings


def _respelled_part(part: Part, spellings: Mapping[str, str]) -> Part:
    def respell(example: Example) -> Example:
        return replace(example, label=respelled(example.label, spellings))

    if not spellings:
        return part
    tags = tuple(spellings.get(tag, tag) for tag in part.tags)
    return replace(part, examples=list(map(respell, part.examples)), tags=tags)

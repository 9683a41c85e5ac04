"""A label, and the spelling of its text."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Tags:
    """What is known of one image's tags. A tag that is in neither set is absent."""

    present: frozenset[str]
    unknown: frozenset[str] = frozenset()


#: A class, a number or tags.
Label = str | float | Tags


def label_text(label: Label | None) -> str:
    """As a label file holds it.

    >>> label_text(12.0), label_text(-0.25), label_text(Tags(frozenset({"rust", "miner"})))
    ('12', '-0.25', 'miner|rust')
    """
    if isinstance(label, Tags):
        return "|".join(sorted(label.present))
    return label if isinstance(label, str) else "" if label is None else f"{label + 0.0:.15g}"


def names_in(label: Label | None, *, unknown_too: bool = False) -> list[str]:
    """Its class or its tags."""
    if isinstance(label, Tags):
        return sorted(label.present | label.unknown if unknown_too else label.present)
    return [label] if isinstance(label, str) else []


def respelled(label: Label, spellings: Mapping[str, str]) -> Label:
    if isinstance(label, Tags):
        present = frozenset(spellings.get(tag, tag) for tag in label.present)
        return Tags(present, frozenset(spellings.get(tag, tag) for tag in label.unknown) - present)
    return spellings.get(label, label) if isinstance(label, str) else label


def plain_name(name: str) -> str:
    """A column's or a folder's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name)).casefold()


def clean_label(text: str) -> str:
    """One spelling for a name that macOS and Windows store differently."""
    return unicodedata.normalize("NFC", escape_undecodable(text.strip() or text))


def escape_undecodable(text: str) -> str:
    """A file name may hold bytes that aren't UTF-8, which no model or label file can store."""
    return text.encode("utf-8", "backslashreplace").decode("utf-8")

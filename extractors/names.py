"""Feature names. A name holds every setting of its feature, so a model needs to store nothing else."""

import difflib
from collections.abc import Iterable
from functools import lru_cache

from extractors.builders import FISHER_CODINGS, LONG_CODE_WORDS, WORDS, words
from extractors.encoding.codings import CODINGS
from extractors.encoding.pooling import POOLINGS
from extractors.encoding.words import Words
from extractors.errors import FeatureError
from extractors.feature import Feature
from extractors.gehler import GEHLER
from extractors.table import FAST, GENERAL, PAPER

FEATURES = GENERAL | FAST | GEHLER
SETS = {"default": GENERAL, "paper": PAPER, "fast": FAST, "gehler": GEHLER}
BAGS_OF_WORDS = {name: entry.codebook for name, entry in PAPER.items() if isinstance(entry.codebook, Words)}
CODING_NAMES = (*CODINGS, *FISHER_CODINGS)
NETWORK_PREFIX = "hf:"
MOST_WORDS = 8192


@lru_cache(maxsize=256)
def feature(name: str) -> Feature:
    """A feature of the table, a pretrained network (``hf:NAME``), or ``BAG:CODING:POOLING:WORDS``."""
    if name in FEATURES:
        return FEATURES[name]
    if name.startswith(NETWORK_PREFIX) and name != NETWORK_PREFIX:
        embedding = lambda frame: frame.embeddings[name]  # noqa: E731
        return Feature("what a pretrained network sees", embedding, (f"network {name}",), "angular")
    base, *settings = name.split(":")
    if base in BAGS_OF_WORDS and settings:
        coding, pooling, count = _coding_settings(settings)
        description = f"{PAPER[base].description} ({coding} coding)"
        return words(description, BAGS_OF_WORDS[base].source, coding=coding, pooling=pooling, count=count)
    close = difflib.get_close_matches(name, [*FEATURES, *SETS], n=3)
    hint = f"Did you mean {' or '.join(close)}?" if close else f"Choose from {', '.join(GENERAL)}."
    raise FeatureError(f"There is no feature called {name!r}. {hint}")


def choose(preset: list[str], features: str | Iterable[str] | None = None) -> list[str]:
    """The candidates: the preset's, or those listed instead, or with a leading ``+`` those listed as well."""
    listed = [item.strip() for item in (features.split(",") if isinstance(features, str) else features or [])]
    if not any(listed) or listed[0].startswith("+"):
        listed = preset + listed
    names: list[str] = []
    for item in filter(None, (item.removeprefix("+") for item in listed)):
        name = item if item.startswith(NETWORK_PREFIX) else item.lower()
        names += SETS.get(name, [name])
    for name in names:
        feature(name)
    return list(dict.fromkeys(names))


def recode(names: list[str], coding: str | None, pooling: str | None, count: int | None) -> list[str]:
    """The names with these settings given to the bags of words among them."""
    if coding is None and pooling is None and count is None:
        return names
    bases = [name.partition(":")[0] for name in names]
    if not BAGS_OF_WORDS.keys() & set(bases):
        raise FeatureError(f"A coding needs a bag-of-words feature. Add one of {', '.join(BAGS_OF_WORDS)}.")
    settings = _coding_settings([coding or "hard", pooling or "", "" if count is None else str(count)])
    recoded = (
        ":".join(map(str, (base, *settings))) if base in BAGS_OF_WORDS else name
        for name, base in zip(names, bases, strict=True)
    )
    return list(dict.fromkeys(recoded))


def _coding_settings(settings: list[str]) -> tuple[str, str, int]:
    coding, pooling, count, *extra = *settings, *[""] * (3 - len(settings))
    if coding not in CODING_NAMES:
        raise FeatureError(f"There is no coding called {coding!r}. Choose from {', '.join(CODING_NAMES)}.")
    is_fisher = coding in FISHER_CODINGS
    poolings = ("sum",) if is_fisher else POOLINGS
    pooling = pooling or ("sum" if is_fisher else CODINGS[coding].default_pooling)
    if pooling not in poolings:
        raise FeatureError(f"The {coding} coding takes {' or '.join(poolings)} pooling, not {pooling!r}.")
    is_long = is_fisher or coding == "super-vector"
    most = MOST_WORDS // 8 if is_long else MOST_WORDS
    count = count or str(LONG_CODE_WORDS if is_long else WORDS)
    if extra or not (count.isascii() and count.isdigit() and len(count) < 9 and 2 <= int(count) <= most):
        raise FeatureError(
            f"The {coding} coding takes from 2 to {most} words, not {':'.join([count, *extra])}."
        )
    return coding, pooling, int(count)

"""Feature names. A name holds every setting of its feature, so a model needs to store nothing else."""

import difflib
from collections.abc import Iterable
from functools import lru_cache

from extractors.builders import FISHER_CODINGS, LONG_CODE_WORDS, WORDS, words
from extractors.channels import STACK, on_channel
from extractors.crop_features import CROP_PREFIX, PEAK, PEAK_STRENGTH, on_crop
from extractors.encoding.codings import CODINGS
from extractors.encoding.pooling import POOLINGS
from extractors.encoding.words import Words
from extractors.errors import FeatureError
from extractors.feature import Feature
from extractors.frame import MOST_CHANNELS
from extractors.gehler import GEHLER
from extractors.table import FAST, GENERAL, PAPER, SPOTS

FEATURES = GENERAL | FAST | SPOTS | GEHLER | STACK | {PEAK: PEAK_STRENGTH}
SETS = {"default": GENERAL, "paper": PAPER, "fast": FAST, "gehler": GEHLER, "spots": SPOTS}
BAGS_OF_WORDS = {name: entry.codebook for name, entry in PAPER.items() if isinstance(entry.codebook, Words)}
CODING_NAMES = (*CODINGS, *FISHER_CODINGS)
NETWORK_PREFIX = "hf:"
MOST_WORDS = 8192
#: What each channel of a stack adds to a preset: its levels, its texture, and its edges by region.
CHANNEL_FEATURES = ("gvh_whole", "lbp_multi", "hog180")
#: With few channels, each also adds the first of these that the preset has.
CHANNEL_SHAPES, FEW_CHANNELS = ("sift_fv_rot", "quick_fv_mirror", "sift"), 4


@lru_cache(maxsize=1024)
def feature(name: str) -> Feature:
    """A feature of the table, a network (``hf:NAME``), ``BAG:CODING:POOLING:WORDS`` or ``NAME@CHANNEL``."""
    if name in FEATURES:
        return FEATURES[name]
    if name.startswith(NETWORK_PREFIX) and name != NETWORK_PREFIX:
        embedding = lambda frame: frame.embeddings[name]  # noqa: E731
        return Feature("what a pretrained network sees", embedding, (f"network {name}",), "angular")
    if name.startswith(CROP_PREFIX) and ":" not in (seen := name.removeprefix(CROP_PREFIX)):
        return on_crop(feature(seen))
    if number := _channel_number(name):
        if (whole := feature(name.rpartition("@")[0])).needs_colour:
            raise FeatureError(f"{name} can't be computed: a single channel has no colour.")
        return on_channel(whole, number)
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


def for_channels(names: list[str], channels: int | None) -> list[str]:
    """The candidates for stacks of so many channels, or with None for gray and colour pictures.

    A short list of features is computed on every channel. A long one gains a few for each.
    """
    for name in names:
        if _channel_number(name) > (channels or 3):
            raise FeatureError(
                f"{name} can't be computed: the images have no more than {channels or 3} channels."
            )
    plain = [name for name in names if not (_channel_number(name) or name.startswith(NETWORK_PREFIX))]
    # A network sees three channels, and so would miss what the others show.
    has_blind_network = (channels or 0) > 3 and any(name.startswith(NETWORK_PREFIX) for name in names)
    if channels is None or not (plain or has_blind_network):
        return names
    each = [name for name in plain if name not in STACK and not feature(name).needs_colour]
    if not 0 < len(each) <= len(CHANNEL_FEATURES):
        shapes = [name for name in CHANNEL_SHAPES if name in plain and channels <= FEW_CHANNELS]
        each = [*CHANNEL_FEATURES, *shapes[:1]]
    added = [f"{name}@{number}" for number in range(1, channels + 1) for name in each]
    return list(dict.fromkeys([*names, *STACK, *added]))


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


def _channel_number(name: str) -> int:
    """Zero if the name picks no channel."""
    if name.startswith(NETWORK_PREFIX) or "@" not in name:
        return 0
    number = name.partition("@")[2]
    if number not in map(str, range(1, MOST_CHANNELS + 1)):
        raise FeatureError(f"In {name!r}, a channel's number from 1 to {MOST_CHANNELS} must follow the @.")
    return int(number)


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

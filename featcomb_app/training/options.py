"""The choices that training takes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from extractors import names
from featcomb_app.errors import FeatcombError
from featcomb_app.features.cache import Cache
from featcomb_app.images.view import Crop
from featcomb_app.presets import PRESETS


@dataclass(frozen=True, kw_only=True)
class Options:
    #: ``default``, ``paper`` or ``fast``. None is the preset of ``from_model``, or else the default.
    preset: str | None = None
    #: Names or sets of names to choose among instead of the preset's; with a leading ``+``, as well as them.
    features: str | Sequence[str] | None = None
    #: The coding scheme, pooling and vocabulary size for the bag-of-words features.
    coding: str | None = None
    pooling: str | None = None
    words: int | None = None
    #: Images are scaled to about ``size * size`` pixels. None chooses by the images.
    size: int | None = None
    crop: Crop | None = None
    seed: int = 0
    #: An earlier model, whose view and vocabularies are kept so that cached features stay valid.
    from_model: str | os.PathLike[str] | None = None
    cache: bool = True

    def __post_init__(self) -> None:
        if self.preset not in (None, *PRESETS):
            raise FeatcombError(
                f"There is no preset called {self.preset!r}. Choose from {', '.join(PRESETS)}."
            )
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**64):
            raise FeatcombError(f"The seed must be a whole number from 0 to 2^64 - 1, not {self.seed!r}.")

    def candidates(self, preset: str, earlier: list[str] | None = None) -> list[str]:
        """``earlier`` stands in for the preset's features."""
        chosen = names.choose(earlier or list(names.SETS[preset]), self.features)
        return names.recode(chosen, self.coding, self.pooling, self.words)

    def open_cache(self) -> Cache | None:
        return Cache() if self.cache else None

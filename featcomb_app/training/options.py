"""The choices that training takes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real

from extractors import names
from featcomb_app.datasets.good_class import sounds_good
from featcomb_app.errors import FeatcombError
from featcomb_app.features.cache import Cache
from featcomb_app.images.view import Crop
from featcomb_app.inspection.thresholds import RateLimit
from featcomb_app.model.contents import Model
from featcomb_app.model.file import read_model
from featcomb_app.presets import PRESETS, TaskName
from featcomb_app.tasks.registry import CLASSES, task_named
from featcomb_app.tasks.task import Task


@dataclass(frozen=True, kw_only=True)
class Options:
    """As ``api.train`` documents them. None leaves a choice to ``from_model``, or else to the images."""

    task: TaskName | None = None
    good: str | None = None
    max_missed: float | None = None
    max_rejected: float | None = None
    preset: str | None = None
    features: str | Sequence[str] | None = None
    coding: str | None = None
    pooling: str | None = None
    words: int | None = None
    size: int | None = None
    crop: Crop | None = None
    intensity_range: tuple[float, float] | None = None
    seed: int = 0
    from_model: str | os.PathLike[str] | None = None
    cache: bool = True

    def __post_init__(self) -> None:
        if self.preset not in (None, *PRESETS):
            raise FeatcombError(
                f"There is no preset called {self.preset!r}. Choose from {', '.join(PRESETS)}."
            )
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**64):
            raise FeatcombError(f"The seed must be a whole number from 0 to 2^64 - 1, not {self.seed!r}.")
        object.__setattr__(self, "seed", int(self.seed))
        if self.task is not None:
            task_named(self.task)
        for name in ("max_missed", "max_rejected"):
            if (rate := getattr(self, name)) is not None:
                if not (isinstance(rate, Real) and 0 < float(rate) < 1):
                    raise FeatcombError(
                        f"--{name.replace('_', '-')} must lie between 0 and 100%, not {rate!r}."
                    )
                object.__setattr__(self, name, float(rate))
        if self.max_missed and self.max_rejected:
            raise FeatcombError(
                "Give --max-missed or --max-rejected, not both: one threshold decides both rates."
            )
        self._keep_the_earlier_rule()
        listed = self.features if isinstance(self.features, list | tuple) else [self.features or ""]
        if not all(isinstance(name, str) for name in listed):
            raise FeatcombError(f"features must be names, such as 'sift,colour', not {self.features!r}.")

    def _keep_the_earlier_rule(self) -> None:
        earlier = self.earlier
        if not (earlier and (kept := earlier.summary.inspection) and self.chosen_task is earlier.task):
            return
        if earlier.always_localises or not sounds_good(kept.good):  # Otherwise it is only assumed again.
            object.__setattr__(self, "good", self.good or kept.good)
        if not (self.limit.rate or self.good == "none"):
            object.__setattr__(self, "max_missed", kept.max_missed)
            object.__setattr__(self, "max_rejected", kept.max_rejected)

    @cached_property
    def earlier(self) -> Model | None:
        return None if self.from_model is None else read_model(self.from_model)

    @property
    def chosen_task(self) -> Task:
        return task_named(self.task) if self.task else self.earlier.task if self.earlier else CLASSES

    @property
    def limit(self) -> RateLimit:
        return RateLimit(self.max_missed, self.max_rejected)

    def candidates(self, preset: str, earlier: list[str] | None = None) -> list[str]:
        """``earlier`` stands in for the preset's features."""
        usual = [name for group in (preset, *self.chosen_task.extra_features) for name in names.SETS[group]]
        chosen = names.choose(earlier or usual, self.features)
        return names.recode(chosen, self.coding, self.pooling, self.words)

    def open_cache(self) -> Cache | None:
        return Cache() if self.cache else None

"""What selection and the solvers know of the thing to be learned."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices

#: A sample of many classes leaves some of them out, so that each of the rest can have this many images.
FEWEST_SAMPLED = 10
#: What an image's own row counts for in the loss, beside its augmented copies.
OWN_SHARE = 0.75
#: Gives the held-out scores of a fit to any encoded targets.
Refit = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Performance:
    #: From 0 to 1: the mean of the classes' recalls, the tags' mean average precision, or a number's R².
    accuracy: float
    #: What selection lowers: the log loss once calibrated, or a number's error.
    loss: float


@dataclass(frozen=True)
class Answer:
    label: str | float
    confidence: float | None = None
    top: dict[str, float] = field(default_factory=dict)
    is_in_doubt: bool = False
    low: float | None = None
    high: float | None = None
    value: float | None = None
    #: With a good class: the log odds against it.
    score: float | None = None


@dataclass(frozen=True)
class LabelIssue:
    """A label that is probably wrong: what the other images suggest, and the probability of each."""

    row: int
    suggested: str | float
    label_probability: float
    confidence: float | None


class Calibration(msgspec.Struct, frozen=True, tag_field="kind"):
    """From a kernel model's scores to answers. A model saves it."""

    def __call__(self, scores: NDArray, similarities: NDArray) -> NDArray:
        """A row an image: its probabilities, or its value and interval."""
        raise NotImplementedError

    def answer(self, calibrated: NDArray, names: Sequence[str], top: int) -> Answer:
        raise NotImplementedError

    def assigned(self, calibrated: NDArray) -> NDArray[np.bool_]:
        """For each image, which of the classes or tags it is given."""
        return np.zeros((len(calibrated), 0), bool)

    def uncertainty(self, calibrated: NDArray) -> NDArray:
        """For each image, from 0 to 1: the chance that its answer is wrong, or its interval's width."""
        raise NotImplementedError

    def for_outputs(self, outputs: list[int]) -> "Calibration":
        """One that gives answers from these columns of the calibrated scores."""
        return self

    def direction(self, scores: NDArray, calibrated: NDArray) -> NDArray:
        """For one image, how far each output's score speaks for its answer."""
        raise NotImplementedError

    def best_fit(self, scores: NDArray, closeness: NDArray) -> tuple[NDArray, NDArray]:
        """How well each image fits its answer, and how close it lies to the stratum that it belongs in."""
        return np.zeros(len(scores)), closeness.max(axis=1)

    def fits(self, outputs: int) -> bool:
        """Whether, as read from a file, it suits a kernel model of so many outputs."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """The labels of some rows. A row is an image, or an augmented copy that comes after its image."""

    labels: NDArray
    #: Rows with the same number are always held out together.
    groups: Indices
    #: The image that each row shows, where some are copies.
    images: Indices | None = field(default=None, kw_only=True)
    #: Scores that an earlier model gives the rows. Then only what they miss is fitted.
    prior: Floats | None = field(default=None, kw_only=True)

    #: Losses far below this differ by nothing that a user would see.
    loss_floor: ClassVar[float] = 0.05

    def __len__(self) -> int:
        return len(self.labels)

    @property
    @abstractmethod
    def encoded(self) -> Floats:
        """What the least-squares SVM is fitted to: shape (rows, outputs)."""

    @property
    @abstractmethod
    def strata(self) -> Indices:
        """Each row's kind, from 0 to ``stratum_count - 1``. Folds and samples take some of each."""

    @property
    @abstractmethod
    def stratum_count(self) -> int: ...

    @abstractmethod
    def score(self, held_out: NDArray) -> Performance: ...

    @abstractmethod
    def loss_and_gradient(self, held_out: Floats) -> tuple[float, Floats]:
        """The loss that ``score`` gives, and its derivative by the scores."""

    @abstractmethod
    def calibrate(self, rows: Indices, held_out: NDArray, similarities: NDArray) -> Calibration:
        """Fitted to the held-out scores of some rows."""

    @abstractmethod
    def accuracy(self, rows: Indices, calibrated: NDArray) -> float:
        """The accuracy that ``score`` gives, for some rows' calibrated scores."""

    @abstractmethod
    def label_issues(
        self, calibrated: NDArray, calibration: Calibration, names: Sequence[str], refit: Refit | None
    ) -> list[LabelIssue]:
        """Label-error detection, from every row's calibrated held-out scores."""

    def as_scores(self, calibrated: NDArray) -> Floats:
        """Another model's calibrated scores, in the units of ``encoded``. NaN is an output that it lacks."""
        return replace(self, labels=calibrated).encoded

    def training_mask(self, refit: Refit) -> NDArray[np.bool_]:
        """Which entries of ``encoded`` the final model is fitted to."""
        return np.ones(self.encoded.shape, bool)

    def compact(self) -> tuple[Self, Indices]:
        """Without the outputs that no row has, and the former numbers of those that remain."""
        return self, np.arange(self.encoded.shape[1])

    @cached_property
    def scorable(self) -> NDArray[np.bool_]:
        """Whether something is left to learn a row's label from when its group is held out."""
        return np.full(len(self), len(np.unique(self.groups)) > 2)

    @property
    def image_of(self) -> Indices:
        """The image that each row shows."""
        return np.arange(len(self)) if self.images is None else self.images

    @cached_property
    def originals(self) -> Indices:
        """The rows that are not copies."""
        return np.sort(np.unique(self.image_of, return_index=True)[1])

    @cached_property
    def sample_weights(self) -> NDArray[np.float64]:
        """Each scorable image counts as one: mostly by its own row, and for the rest by its copies."""
        repeats = np.bincount(self.image_of)[self.image_of]
        shares = (1 - OWN_SHARE) / np.maximum(repeats - 1, 1)
        shares[self.originals] = np.where(repeats[self.originals] > 1, OWN_SHARE, 1)
        return shares * self.scorable

    def subset(self, rows: NDArray) -> Self:
        images, prior = (None if values is None else values[rows] for values in (self.images, self.prior))
        return replace(self, labels=self.labels[rows], groups=self.groups[rows], images=images, prior=prior)

    def with_copies(self, images: Indices) -> Self:
        """A row for each of these images; one that is named again is a copy."""
        return replace(self.subset(images), images=images)

    def sample(self, limit: int, *, fewest: int = FEWEST_SAMPLED) -> Indices:
        """At most ``limit`` images, as even among the strata as can be, taking the first of each."""
        strata = self.strata[self.originals]
        order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
        rank = np.empty(len(strata), np.intp)
        rank[order] = np.arange(len(strata)) - (np.cumsum(sizes) - sizes)[strata[order]]
        # The first few of one stratum come before those of the next; after that, they take turns.
        first_seen = np.full(len(sizes), len(strata))
        np.minimum.at(first_seen, strata, np.arange(len(strata)))
        turn = np.maximum(rank, fewest - 1)
        return self.originals[np.sort(np.lexsort((first_seen[strata], turn))[:limit])]

"""What a model says about one image."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["ok", "unsure", "unfamiliar", "error"]


@dataclass(frozen=True)
class Neighbour:
    """A training image, by its path relative to the training data."""

    path: str
    label: str
    similarity: float


@dataclass(frozen=True)
class Explanation:
    neighbours: list[Neighbour]
    #: How far each feature put the label ahead of the runner-up; negative where it spoke against.
    features: dict[str, float]


@dataclass(frozen=True)
class Prediction:
    """An unreadable image has the status ``error``, no label or confidence, and its cause as the note."""

    path: str
    label: str
    confidence: float | None
    status: Status
    note: str = ""
    #: The likeliest classes with their probabilities, best first.
    top: dict[str, float] = field(default_factory=dict)
    #: How like the training images this one is; below zero, it is unfamiliar.
    familiarity: float | None = None
    explanation: Explanation | None = None


@dataclass(frozen=True)
class Skipped:
    """An image that was left out because it can't be read."""

    path: str
    cause: str

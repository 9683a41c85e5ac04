"""What a model says about one image."""

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from featcomb_app.inspection.heatmaps import Heatmap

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
class Region:
    box: tuple[int, int, int, int]
    #: The heatmap's highest value in it, from 0 to 1.
    strength: float


@dataclass(frozen=True)
class Prediction:
    """An unreadable image has the status ``error`` and no label.

    The note says why, as for an unfamiliar one.
    """

    path: str
    #: A class, tags joined by ``|``, or a number.
    label: str | float
    confidence: float | None
    status: Status
    note: str = ""
    #: The likeliest classes, or every tag, with their probabilities, best first.
    top: dict[str, float] = field(default_factory=dict)
    #: How like the training images this one is; below zero, it is unfamiliar.
    familiarity: float | None = None
    explanation: Explanation | None = None
    #: With a good class: higher is more surely not good.
    score: float | None = None
    #: With a heatmap: X, Y, width and height of what stands out, strongest first, in the upright original.
    regions: list[Region] | None = None
    #: The path of the heatmap, where one was asked for.
    map: str | None = None
    #: For a number: its 90% interval, and the answer before it was rounded.
    low: float | None = None
    high: float | None = None
    value: float | None = None
    #: The heatmap itself, whose ``picture()`` is a gray array of the upright original's size.
    heatmap: "Heatmap | None" = field(default=None, repr=False, compare=False)

    @property
    def box(self) -> tuple[int, int, int, int] | None:
        """The strongest region."""
        return self.regions[0].box if self.regions else None

    def as_json(self) -> dict[str, Any]:
        """What ``classify --json`` prints: without the fields that this kind of model does not have."""
        fields = asdict(replace(self, heatmap=None)) | ({} if self.regions is None else {"box": self.box})
        optional = ("score", "regions", "map", "low", "high", "value", "heatmap")
        return {name: value for name, value in fields.items() if value is not None or name not in optional}


@dataclass(frozen=True)
class Skipped:
    """An image that was left out because it can't be read."""

    path: str
    cause: str

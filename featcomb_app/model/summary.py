"""What training found, as a model stores it.

An accuracy runs from 0 to 1. It is the mean of the classes' recalls, the mean average precision of tags, or
the R² of a number. Under drift, that of an anomaly model is the share of good images that still pass.
"""

from dataclasses import dataclass, field

from featcomb_app.learning.targets.joining import Joining
from featcomb_app.learning.targets.metrics import NumberFigures, TagFigures, Threshold
from featcomb_app.learning.targets.operating_point import Tradeoff
from featcomb_app.presets import Task


@dataclass(frozen=True)
class FeatureScore:
    name: str
    description: str
    #: Equation 4 of the IAC paper, cubed.
    dominant_set_score: float
    #: Held-out accuracy of this feature alone; the paper's selection does not measure it.
    accuracy: float | None
    #: Share in the final kernel: 0 if the feature was not kept.
    weight: float


@dataclass(frozen=True)
class CurvePoint:
    """Held-out results once ``feature`` has joined those before it."""

    feature: str
    accuracy: float
    log_loss: float


@dataclass(frozen=True)
class ClassRecall:
    name: str
    images: int
    #: None when no image of the class can be held out, as in a class of one image.
    recall: float | None
    #: The classes that its images were most often taken for, with counts.
    confusions: dict[str, int]


@dataclass(frozen=True)
class DriftResult:
    """The held-out figure for copies of the training images that have one kind of drift."""

    kind: str
    accuracy: float
    #: The labels depend on this kind of change, so the model was not taught to overlook it.
    matters: bool
    is_sensitive: bool


@dataclass(frozen=True)
class LearningPoint:
    images: int
    accuracy: float


@dataclass(frozen=True)
class Inspection:
    """How held-out good and bad images are told apart."""

    #: The good class, as the data named it.
    good: str
    #: An image whose score is above this is not good. None leaves it to the likeliest class.
    bar: float | None = None
    max_missed: float | None = None
    max_rejected: float | None = None
    #: Whether there were enough images to promise the rate that was asked for.
    is_promised: bool = True
    auroc: float | None = None
    operating_point: Tradeoff | None = None
    tradeoffs: list[Tradeoff] = field(default_factory=list)
    #: How the map's peak joins the classifier in the score, where every image is mapped.
    joining: Joining | None = None
    #: For good images alone: the finder's experts, and images that were given as good but look flawed.
    experts: list[str] = field(default_factory=list)
    suspects: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TrainingSummary:
    preset: str
    seed: int
    images: int
    #: The classes or the tags; none for a number.
    classes: list[str]
    selected: list[str] = field(default_factory=list)
    features: list[FeatureScore] = field(default_factory=list)
    #: One curve for each order that was walked: ``dominant-set`` and perhaps ``leave-one-out``.
    curves: dict[str, list[CurvePoint]] = field(default_factory=dict)
    #: The order whose peak won, and the number of its points up to the peak.
    order: str = ""
    peak: int = 0
    #: None when nothing can be held out, as with one image a class, and for tasks other than classes.
    estimated_accuracy: float | None = None
    accuracy_interval: tuple[float, float] | None = None
    per_class: list[ClassRecall] = field(default_factory=list)
    thresholds: list[Threshold] = field(default_factory=list)
    #: The working resolution, and the training images that the model stores features of.
    size: int
    stored_images: int = 0
    task: Task = "classes"
    #: The columns that the labels came from, where they had to be named.
    target: list[str] = field(default_factory=list)
    #: The share of all held-out images that are right, and the share that are marked unfamiliar.
    image_accuracy: float | None = None
    unfamiliar_share: float | None = None
    #: Groups of copies or related shots that were found, and the images in them.
    related_groups: int = 0
    related_images: int = 0
    drift: list[DriftResult] = field(default_factory=list)
    #: The held-out figure with a part of the images, and with all.
    learning_curve: list[LearningPoint] = field(default_factory=list)
    tags: TagFigures | None = None
    number: NumberFigures | None = None
    inspection: Inspection | None = None

    @property
    def good_label(self) -> str | None:
        """The label that the model gives a good image."""
        return "good" if self.task == "anomaly" else self.inspection.good if self.inspection else None

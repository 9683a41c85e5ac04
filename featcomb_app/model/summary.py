"""What training found, as a model stores it.

An accuracy runs from 0 to 1. It is the mean of the classes' recalls, the mean average precision of tags, or
the R² of a number. Under augmentation, that of an anomaly model is the share of good images that still pass.
"""

from dataclasses import dataclass, field

from featcomb_app.inspection.decision import Inspection
from featcomb_app.learning.targets.metrics import ClassRecall, NumberFigures, TagFigures, Threshold
from featcomb_app.presets import TaskName
from featcomb_app.tasks.registry import TASKS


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
class DriftResult:
    """The held-out figure for copies of the training images that have one kind of augmentation."""

    kind: str
    accuracy: float
    #: The labels depend on this kind of change, so the model was not trained to ignore it.
    matters: bool
    is_sensitive: bool


@dataclass(frozen=True)
class LearningPoint:
    images: int
    accuracy: float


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
    task: TaskName = "classes"
    #: The columns that the labels came from, where they had to be named.
    target: list[str] = field(default_factory=list)
    #: The share of all held-out images that are right, and the share that are marked unfamiliar.
    image_accuracy: float | None = None
    unfamiliar_share: float | None = None
    #: Groups of copies or near-duplicates that were found, and the images in them.
    related_groups: int = 0
    related_images: int = 0
    #: The robustness report.
    drift: list[DriftResult] = field(default_factory=list)
    #: The held-out figure with a part of the images, and with all.
    learning_curve: list[LearningPoint] = field(default_factory=list)
    tags: TagFigures | None = None
    number: NumberFigures | None = None
    inspection: Inspection | None = None

    @property
    def good_label(self) -> str | None:
        """The label that the model gives a good image."""
        return (TASKS[self.task].default_label or self.inspection.good) if self.inspection else None

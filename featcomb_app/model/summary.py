"""What training found, as a model stores it. Accuracies are means of the per-class recalls, from 0 to 1."""

from dataclasses import dataclass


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
class Threshold:
    """What accepting only answers of at least this confidence buys."""

    confidence: float
    kept: float
    accuracy: float | None


@dataclass(frozen=True)
class TrainingSummary:
    preset: str
    seed: int
    images: int
    classes: list[str]
    selected: list[str]
    features: list[FeatureScore]
    #: One curve for each order that was walked: ``dominant-set`` and perhaps ``leave-one-out``.
    curves: dict[str, list[CurvePoint]]
    #: The order whose peak won, and the number of its points up to the peak.
    order: str
    peak: int
    #: None when nothing can be held out, as with one image a class.
    estimated_accuracy: float | None
    accuracy_interval: tuple[float, float] | None
    per_class: list[ClassRecall]
    thresholds: list[Threshold]
    #: The working resolution, and the training images that the model stores features of.
    size: int
    stored_images: int

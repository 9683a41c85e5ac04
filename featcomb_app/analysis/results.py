"""What the analyses return. ``--json`` prints these, and the reports draw them."""

from dataclasses import dataclass

from featcomb_app.model.prediction import Skipped
from featcomb_app.model.summary import Threshold


@dataclass(frozen=True)
class ClassScores:
    images: int
    #: None for a class that was never predicted.
    precision: float | None
    recall: float
    f1: float


@dataclass(frozen=True)
class CalibrationBin:
    confidence: float
    accuracy: float
    images: int


@dataclass(frozen=True)
class Mistake:
    path: str
    label: str
    predicted: str
    confidence: float


@dataclass(frozen=True)
class Evaluation:
    images: int
    accuracy: float
    mean_class_accuracy: float
    #: The model's classes that the data has images of.
    per_class: dict[str, ClassScores]
    classes: list[str]
    #: Counts by true class (rows) and predicted class (columns), in the order of ``classes``.
    confusion: list[list[int]]
    calibration_error: float
    calibration: list[CalibrationBin]
    thresholds: list[Threshold]
    #: The most confident first.
    mistakes: list[Mistake]
    #: How many of the images the model stores from its training. They flatter every figure.
    trained_on: int
    #: Classes that the model never saw, with their image counts. They are in no figure above.
    unknown_classes: dict[str, int]
    skipped: list[Skipped]


@dataclass(frozen=True)
class Suspect:
    path: str
    label: str
    suggested: str
    #: Held-out probabilities of the given label and of the suggested one.
    label_probability: float
    confidence: float


@dataclass(frozen=True)
class Leak:
    """An image of the audited set, and its copy in the other set."""

    path: str
    other: str


@dataclass(frozen=True)
class Audit:
    images: int
    classes: list[str]
    #: The most suspect first.
    suspects: list[Suspect]
    #: Sets of exact or near copies; those whose labels differ are in ``conflicts`` too.
    duplicates: list[list[str]]
    conflicts: list[list[str]]
    #: The least like any other image first.
    outliers: list[str]
    small_classes: dict[str, int]
    #: None when no other set was given.
    leaks: list[Leak] | None
    #: The given label of each audited image that is listed above.
    labels: dict[str, str]
    skipped: list[Skipped]


@dataclass(frozen=True)
class MethodResult:
    """Mean and standard deviation over the splits, and mean seconds a split."""

    name: str
    accuracy: float
    spread: float
    seconds: float


@dataclass(frozen=True)
class ComparisonRound:
    """The results at one training size; None stands for given splits."""

    train_per_class: int | None
    splits: int
    methods: list[MethodResult]
    single_features: list[MethodResult]
    #: For each order of adding features, the mean test accuracy after 1, 2, ... of them.
    curves: dict[str, list[float]]
    #: Mean seconds a split for the features and kernels, which all methods share.
    kernel_seconds: float


@dataclass(frozen=True)
class Comparison:
    images: int
    classes: list[str]
    #: From the smallest training size to the largest.
    rounds: list[ComparisonRound]

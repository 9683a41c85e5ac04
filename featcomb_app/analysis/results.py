"""What the analyses return. ``--json`` prints these, and the reports draw them."""

from dataclasses import dataclass, field

from featcomb_app.datasets.examples import Decision
from featcomb_app.images.view import View
from featcomb_app.learning.targets.metrics import NumberFigures, TagFigures, Threshold
from featcomb_app.learning.targets.operating_point import Tradeoff
from featcomb_app.model.prediction import Skipped
from featcomb_app.presets import Task

#: A class or a tag of fewer images is too small to learn, or to judge.
SMALL_CLASS = 10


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
class NumberAnswer:
    path: str
    label: float
    predicted: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Basis:
    """Which images an evaluation's figures rest on."""

    task: Task = "classes"
    images: int
    #: How many of those the model marks unfamiliar.
    unfamiliar: int = 0
    #: Left out: images that the model was trained on or their related shots, and how many are the latter.
    trained_on: int
    related_shots: int = 0
    #: Classes that the model never saw, whose images are left out, or such tags; with their image counts.
    unknown_classes: dict[str, int]
    skipped: list[Skipped]


@dataclass(frozen=True, kw_only=True)
class TagEvaluation(TagFigures, Basis):
    #: Images with a wrong tag, the most confident first.
    mistakes: list[Mistake]


@dataclass(frozen=True, kw_only=True)
class NumberEvaluation(NumberFigures, Basis):
    #: Every image, the largest error first.
    answers: list[NumberAnswer]


@dataclass(frozen=True, kw_only=True)
class Evaluation(Basis):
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
    #: With a good class: how well the score parts good from bad, the rates at the model's bar, and at others.
    good: str | None = None
    auroc: float | None = None
    operating_point: Tradeoff | None = None
    tradeoffs: list[Tradeoff] = field(default_factory=list)
    #: With masks too: the same area for the maps' pixels, and how often the peak is on the defect.
    pixel_auroc: float | None = None
    peak_on_defect: float | None = None


AnyEvaluation = Evaluation | TagEvaluation | NumberEvaluation


@dataclass(frozen=True)
class Suspect:
    path: str
    label: str
    suggested: str
    #: Held-out probabilities of the given label and of the suggested one.
    label_probability: float
    confidence: float | None


@dataclass(frozen=True)
class Leak:
    """An image of the audited set, and a copy or related shot of it in the other set."""

    path: str
    other: str
    label: str = ""
    other_label: str = ""
    is_copy: bool = True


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
    #: One for each image that the other set has too. None when no other set was given.
    leaks: list[Leak] | None
    #: The given label of each audited image that is listed above.
    labels: dict[str, str]
    skipped: list[Skipped]
    task: Task = "classes"
    #: Groups of related shots that are more than copies.
    related: list[list[str]] = field(default_factory=list)
    #: How many images of the other set have a copy or a related shot in this one.
    leaked_in_other: int = 0
    #: How the images were looked at, and the corrections that the data holds already.
    view: View | None = None
    decisions: tuple[Decision, ...] = ()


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
    #: The fewest that a split is tested on.
    test_images: int


@dataclass(frozen=True)
class Comparison:
    images: int
    classes: list[str]
    #: From the smallest training size to the largest.
    rounds: list[ComparisonRound]

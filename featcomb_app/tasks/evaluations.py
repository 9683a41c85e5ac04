"""What ``evaluate`` returns for each task. ``--json`` prints these, and the reports draw them."""

from dataclasses import dataclass, field

from featcomb_app.learning.targets.metrics import NumberFigures, TagFigures, Threshold, Tradeoff
from featcomb_app.presets import TaskName
from featcomb_app.tasks.prediction import Skipped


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
class Evaluation:
    """Which images the figures rest on."""

    task: TaskName = "classes"
    images: int
    #: How many of those the model marks unfamiliar.
    unfamiliar: int = 0
    #: Left out: images that the model was trained on or their near-duplicates, and how many are the latter.
    trained_on: int
    related_shots: int = 0
    #: Classes that the model never saw, whose images are left out, or such tags; with their image counts.
    unknown_classes: dict[str, int]
    skipped: list[Skipped]


@dataclass(frozen=True, kw_only=True)
class TagEvaluation(TagFigures, Evaluation):
    #: Images with a wrong tag, the most confident first.
    mistakes: list[Mistake]


@dataclass(frozen=True, kw_only=True)
class NumberEvaluation(NumberFigures, Evaluation):
    #: Every image, the largest error first.
    answers: list[NumberAnswer]


@dataclass(frozen=True, kw_only=True)
class ClassEvaluation(Evaluation):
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
    #: With a good class: how well the score parts good from bad, and the rates at several thresholds.
    good: str | None = None
    auroc: float | None = None
    operating_point: Tradeoff | None = None
    tradeoffs: list[Tradeoff] = field(default_factory=list)
    #: With masks too: the same area for the heatmaps' pixels, and how often the peak is on the defect.
    pixel_auroc: float | None = None
    peak_on_defect: float | None = None

"""What ``audit`` and ``compare`` return. ``--json`` prints these, and the reports draw them."""

from dataclasses import dataclass, field

from featcomb_app.datasets.examples import Decision
from featcomb_app.images.view import View
from featcomb_app.presets import TaskName
from featcomb_app.tasks.prediction import Skipped

#: A class or a tag of fewer images is too small to learn, or to measure.
SMALL_CLASS = 10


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
    """An image of the audited set, and a copy or near-duplicate of it in the other set."""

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
    task: TaskName = "classes"
    #: Groups of near-duplicates that are more than copies.
    related: list[list[str]] = field(default_factory=list)
    #: How many images of the other set have a copy or a near-duplicate in this one.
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

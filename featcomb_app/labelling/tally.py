"""What the labelling page needs from a stream of predictions, in memory that does not grow with it."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from featcomb_app.tasks.prediction import Prediction, Status

if TYPE_CHECKING:
    from featcomb_app.tasks.task import Task

LEAST_SURE = 300
UNFAMILIAR = 150
ERRORS = 200
ALTERNATIVES = 3


def label_names(prediction: Prediction, task: "Task") -> list[str]:
    """The class or the tags. A number has no name."""
    return task.split(str(prediction.label)) if task.has_names else []


@dataclass(frozen=True)
class Labelling:
    """What a finished label file holds, the rows of a resumed run included."""

    out: Path
    images: int
    statuses: Counter[Status]
    #: The statuses of each class or tag that was given, in the order of their names. Empty for numbers.
    per_class: dict[str, Counter[Status]]
    #: The likeliest causes for which images were unfamiliar, such as ``darker``.
    causes: Counter[str]
    #: The images that a person should look at first.
    tally: "Tally" = field(repr=False, compare=False)


class _LowestConfidences:
    """The ``limit`` least confident predictions, or the widest intervals; of equal ones, the earliest."""

    def __init__(self, limit: int, task: "Task") -> None:
        self._limit = limit
        self._kept = None if task.is_multilabel else ALTERNATIVES
        self._heap: list[tuple[float, int, Prediction]] = []

    def offer(self, prediction: Prediction, position: int) -> None:
        width = (prediction.high or 0.0) - (prediction.low or 0.0)
        key = (width if prediction.confidence is None else -prediction.confidence, -position)
        full = len(self._heap) == self._limit
        if full and key < self._heap[0][:2]:
            return
        slim = replace(prediction, top=dict(islice(prediction.top.items(), self._kept)), explanation=None)
        (heapq.heapreplace if full else heapq.heappush)(self._heap, (*key, slim))

    def ascending(self) -> list[Prediction]:
        return [prediction for _, _, prediction in sorted(self._heap, reverse=True)]


class Tally:
    """Counts of every prediction added, and the few that a person should look at first."""

    def __init__(self, task: "Task") -> None:
        self.task = task
        self.images = 0
        self.statuses: Counter[Status] = Counter()
        self.per_class: defaultdict[str, Counter[Status]] = defaultdict(Counter)
        #: Why images were unfamiliar, where a cause was found.
        self.causes: Counter[str] = Counter()
        self.errors: list[Prediction] = []
        self._least_sure = _LowestConfidences(LEAST_SURE, task)
        self._unfamiliar = _LowestConfidences(UNFAMILIAR, task)

    def add(self, prediction: Prediction) -> None:
        self.images += 1
        self.statuses[prediction.status] += 1
        if prediction.status == "error":
            if len(self.errors) < ERRORS:
                self.errors.append(prediction)
            return
        for name in label_names(prediction, self.task):
            self.per_class[name][prediction.status] += 1
        if prediction.status == "unfamiliar" and prediction.note:
            self.causes[prediction.note] += 1
        kept = self._unfamiliar if prediction.status == "unfamiliar" else self._least_sure
        kept.offer(prediction, self.images)

    def result(self, out: Path) -> Labelling:
        per_class = dict(sorted(self.per_class.items()))
        return Labelling(out, self.images, self.statuses, per_class, self.causes, self)

    @property
    def least_sure(self) -> list[Prediction]:
        """Of the familiar images, those of lowest confidence, lowest first."""
        return self._least_sure.ascending()

    @property
    def unfamiliar(self) -> list[Prediction]:
        return self._unfamiliar.ascending()

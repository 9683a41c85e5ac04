"""What the labelling page needs from a stream of predictions, in memory that does not grow with it."""

import heapq
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice

from featcomb_app.model.prediction import Prediction, Status
from featcomb_app.presets import Task

LEAST_SURE = 300
UNFAMILIAR = 150
ERRORS = 200
ALTERNATIVES = 3


def label_names(prediction: Prediction, task: Task) -> list[str]:
    """The class or the tags. A number has no name."""
    if not isinstance(prediction.label, str):
        return []
    return list(filter(None, prediction.label.split("|"))) if task == "tags" else [prediction.label]


class _LowestConfidences:
    """The ``limit`` least confident predictions, or the widest intervals; of equal ones, the earliest."""

    def __init__(self, limit: int, task: Task) -> None:
        self._limit = limit
        self._kept = None if task == "tags" else ALTERNATIVES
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


class LabellingDigest:
    """Counts of every prediction added, and the few that a person should look at first."""

    def __init__(self, task: Task = "classes") -> None:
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

    @property
    def least_sure(self) -> list[Prediction]:
        """Of the familiar images, those of lowest confidence, lowest first."""
        return self._least_sure.ascending()

    @property
    def unfamiliar(self) -> list[Prediction]:
        return self._unfamiliar.ascending()

"""A warning of drift: far more of the images are out of distribution than in training."""

import logging
import math
from collections import Counter, deque

from featcomb_app.tasks.prediction import Prediction

logger = logging.getLogger(__name__)

#: The share of unfamiliar images to expect where a model records none, and the least that is remarked on.
USUAL_UNFAMILIAR = 0.03
MANY_UNFAMILIAR = 0.15


class DriftMonitor:
    """With a ``window``, it checks that many of the latest images after each one. Without, all at the end."""

    def __init__(self, expected: float | None, window: int | None) -> None:
        self._expected, self._window = USUAL_UNFAMILIAR if expected is None else expected, window
        #: An unfamiliar image's cause, which may be empty; None for a familiar image.
        self._recent, self._counts = deque[str | None](), Counter[str | None]()
        self._muted_for = 0

    def add(self, prediction: Prediction) -> None:
        cause = prediction.note if prediction.status == "unfamiliar" else None
        self._counts[cause] += 1
        if self._window:
            self._recent.append(cause)
            if len(self._recent) > self._window:
                self._counts[self._recent.popleft()] -= 1
            self._muted_for -= 1
            if self._muted_for <= 0 and self.check(f" up to {prediction.path}"):
                self._muted_for = self._window

    def check(self, where: str = "") -> bool:
        images, expected = self._counts.total(), self._expected
        unfamiliar = images - self._counts[None]
        # Three deviations of a count, and one image more, as a few images are far from normally distributed.
        by_chance = images * expected + 3 * math.sqrt(images * expected * (1 - expected)) + 1
        if unfamiliar <= by_chance or unfamiliar < images * max(MANY_UNFAMILIAR, 2 * expected):
            return False
        causes = [
            f" The commonest cause: {one} ({count})."
            for one, count in self._counts.most_common()
            if one and count
        ]
        logger.warning(
            "%d of %d images%s (%.0f%%) are unfamiliar, where about %.0f%% would be usual.%s "
            "Check the camera and the light, or add such images to the training data.",
            *(unfamiliar, images, where, 100 * unfamiliar / images, 100 * expected, "".join(causes[:1])),
        )
        return True

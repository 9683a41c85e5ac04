"""Computing a session's features and following its decisions, on threads of their own."""

import logging
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from featcomb_app.errors import FeatcombError
from featcomb_app.images.view import View
from featcomb_app.labelling.teaching.session import Session
from featcomb_app.parallel.workers import Workers

if TYPE_CHECKING:  # These load Numba, which the first images must not wait for.
    from featcomb_app.labelling.teaching.guesses import Guesses
    from featcomb_app.labelling.teaching.learner import Lesson
    from featcomb_app.labelling.teaching.pool import Pool

logger = logging.getLogger(__name__)


def pools_of(session: Session, view: View, workers: Workers) -> Iterator[tuple["Pool", "Guesses | None"]]:
    """Ever more of the images, each time with the model's guesses for them."""
    from featcomb_app.features.cache import Cache
    from featcomb_app.labelling.teaching.guesses import Guesses
    from featcomb_app.labelling.teaching.pool import growing_pool
    from featcomb_app.model.predictor import Request

    model = session.model
    prior = Guesses.awaited_from(model, session.task, len(session.paths)) if model else None
    for pool in growing_pool(session.paths, view, workers, Cache(), lambda: session.labels):
        if model and prior:
            rows, request = np.flatnonzero(pool.ready & ~prior.exists), Request(top=len(model.classes) or 1)
            predictions = model.stream([session.paths[row] for row in rows], request, workers)
            prior = prior.with_predictions(rows, list(predictions))
        yield pool, prior


class Background:
    def __init__(self, session: Session, view: View, workers: Workers) -> None:
        self._session, self._pools = session, pools_of(session, view, workers)
        self._latest: tuple[Pool, Guesses | None] | None = None
        self._is_stopped, self._learned = False, -1
        self.lesson: Lesson | None = None
        #: The version of the session that the lesson follows.
        self.heard = -1
        #: Why the guesses have stopped, if they have. Labelling goes on without them.
        self.problem = ""
        for work in (self._compute, self._learn):
            threading.Thread(target=self._guarded, args=(work,), daemon=True).start()

    @property
    def is_current(self) -> bool:
        """Whether the lesson has every image and every decision."""
        return self._learned == self._session.version

    def stop(self) -> None:
        self._is_stopped = True
        self._session.changed.set()

    def _compute(self) -> None:
        for latest in self._pools:
            self._latest = latest
            self._session.changed.set()
            if self._is_stopped:
                return

    def _learn(self) -> None:
        from featcomb_app.labelling.teaching.learner import Learner

        session, learner = self._session, Learner(self._session.task)
        while session.changed.wait() and not self._is_stopped:
            session.changed.clear()
            if self._latest is None:
                continue
            with session.lock:
                (pool, prior), labels, version = self._latest, session.labels, session.version
                prior = prior and prior.renamed(session.names.renamed)
            # The guesses follow at once under the old selection, and again when a new one is due.
            self.lesson = learner.learn(pool, labels, prior, hurry=True)
            self.heard = version
            if learner.is_due_to_select(pool, labels):
                self.lesson = learner.learn(pool, labels, prior)
            self._learned = version if pool.is_complete else -1

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            if not self._is_stopped:
                self.problem = (
                    f"Learning has stopped, but your labels are still saved. {error or 'No memory is left.'}"
                )
                logger.warning("%s", self.problem)
                if not isinstance(error, FeatcombError | MemoryError):
                    raise

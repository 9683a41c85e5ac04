"""Computing a session's features and following its decisions, on threads of their own."""

import logging
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from featcomb_app.errors import FeatcombError
from featcomb_app.images.view import View
from featcomb_app.parallel.workers import Workers
from featcomb_app.teaching.session import Session

if TYPE_CHECKING:  # These load Numba, which the first images must not wait for.
    from featcomb_app.teaching.guesses import Guesses
    from featcomb_app.teaching.learner import Snapshot
    from featcomb_app.teaching.pool import Pool

logger = logging.getLogger(__name__)


def pools_of(session: Session, view: View, workers: Workers) -> Iterator[tuple["Pool", "Guesses | None"]]:
    """Ever more of the images, each time with the model's guesses for them."""
    from featcomb_app.features.cache import Cache
    from featcomb_app.model.postprocessing import Request
    from featcomb_app.teaching.guesses import Guesses
    from featcomb_app.teaching.pool import growing_pool

    model = session.model
    prior = Guesses.awaited_from(model, len(session.paths)) if model else None
    for pool in growing_pool(session.paths, view, workers, Cache(), lambda: session.labels):
        if model and prior:
            rows, request = np.flatnonzero(pool.ready & ~prior.exists), Request(top=len(model.classes) or 1)
            predictions = model.stream([session.paths[row] for row in rows], request, workers)
            prior = prior.with_predictions(rows, list(predictions), session.task)
        yield pool, prior


class Background:
    def __init__(self, session: Session, view: View, workers: Workers) -> None:
        self._session, self._pools = session, pools_of(session, view, workers)
        self._latest: tuple[Pool, Guesses | None] | None = None
        self._is_stopped, self._learned = False, -1
        self.snapshot: Snapshot | None = None
        #: The version of the session that the snapshot follows.
        self.follows = -1
        #: Why the guesses have stopped, if they have. Labelling goes on without them.
        self.problem = ""
        for work in (self._compute, self._learn):
            threading.Thread(target=self._guarded, args=(work,), daemon=True).start()

    @property
    def is_current(self) -> bool:
        """Whether the snapshot has every image and every decision."""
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
        from featcomb_app.teaching.learner import Learner

        session, learner = self._session, Learner(self._session.task)
        while session.changed.wait() and not self._is_stopped:
            session.changed.clear()
            if self._latest is None:
                continue
            with session.lock:
                (pool, prior), labels, version = self._latest, session.labels, session.version
                prior, declared = prior and prior.renamed(session.names.renamed), session.groups
            # The guesses follow at once under the old selection, and again when a new one is due.
            self.snapshot = learner.learn(pool, labels, prior, declared, hurry=True)
            self.follows = version
            if learner.is_due_to_select(pool, labels):
                self.snapshot = learner.learn(pool, labels, prior, declared)
            self._learned = version if pool.is_complete else -1

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            if not self._is_stopped:
                cause = str(error) or "No memory is left."
                self.problem = f"Learning has stopped, but your labels are still saved. {cause}"
                logger.warning("%s", self.problem)
                if not isinstance(error, FeatcombError | MemoryError):
                    raise

"""The images of a folder that are most worth labelling next."""

import logging
from collections import deque
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

from featcomb_app.errors import FeatcombError
from featcomb_app.images.view import View
from featcomb_app.parallel.workers import Workers
from featcomb_app.teaching.accuracy_estimate import estimate_accuracy
from featcomb_app.teaching.background import pools_of
from featcomb_app.teaching.learner import Learner
from featcomb_app.teaching.sampling import most_informative
from featcomb_app.teaching.session import Session

logger = logging.getLogger(__name__)

MOST_SUGGESTED = 1000


@dataclass(frozen=True)
class Suggestion:
    path: str
    #: ``covers the folder``, ``in doubt``, ``unfamiliar`` or ``random check``.
    reason: str


def suggest(session: Session, folder: Path, view: View, count: int, workers: Workers) -> list[Suggestion]:
    """The paths start with ``folder``, as the caller wrote it."""
    if not (isinstance(count, Integral) and 1 <= count <= MOST_SUGGESTED):
        raise FeatcombError(f"The count must be a whole number from 1 to {MOST_SUGGESTED}, not {count!r}.")
    if is_from_subfolders := not session.list.path.exists():
        session.list.entries = session.entries_of_subfolders()
    steps = workers.progress(pools_of(session, view, workers), "Computing features", None)
    ((pool, prior),), labels = deque(steps, maxlen=1), session.labels
    prior = prior and prior.renamed(session.names.renamed)
    snapshot = Learner(session.task).learn(pool, labels, prior, session.groups)
    for row, cause in pool.unreadable.items():
        logger.warning("Skipped %s: %s", session.paths[row], cause)
    is_open = session.counted(pool.unreadable)
    if snapshot.guesses and (right := estimate_accuracy(snapshot.guesses, labels, is_open)) and right.share:
        shown = f"{right.share:.0%} ({right.low:.0%} to {right.high:.0%})"
        logger.info("With the guesses, about %s of the folder is right.", shown)
    is_open[list(labels)] = False
    if not is_open.any():
        advice = (
            " The subfolders' names are taken for labels: to ignore them, give an empty file as --labels."
        )
        logger.info("Every image has a label.%s", advice * is_from_subfolders)
    chosen = most_informative(snapshot, list(labels), is_open, count)
    return [
        Suggestion(str(folder / session.paths[row].relative_to(session.folder)), reason)
        for row, reason in chosen
    ]

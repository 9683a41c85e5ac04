"""What one click saves: the model, or the labels of the whole folder. Both go beside the list."""

import itertools
import json
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from featcomb_app.datasets.label_rows import COLUMNS, csv_file, decided_row, predicted_row
from featcomb_app.errors import FeatcombError
from featcomb_app.files import relative_path, replacing, version_of
from featcomb_app.images.view import View
from featcomb_app.tasks.prediction import Prediction, Status
from featcomb_app.teaching.background import Background
from featcomb_app.teaching.session import Session

if TYPE_CHECKING:
    from featcomb_app.model.predictor import Predictor

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Training:
    """What the command said of the model to start from, and of the one to save."""

    view: View
    model_path: Path | None = None
    good: str | None = None
    jobs: int | None = None


class Saver:
    def __init__(self, session: Session, background: Background, training: Training) -> None:
        self._session, self._background, self._training = session, background, training
        self._busy, self._stem = threading.Lock(), session.list.path.stem
        #: The one that teaching started from, or that was saved last. Its heatmaps are shown.
        self.model: Predictor | None = session.model
        #: What is being saved, and how the last saving ended.
        self.doing, self.outcome, self.has_failed = "", "", False

    def start(self, what: str) -> None:
        if not self._busy.acquire(blocking=False):
            raise FeatcombError("Wait until the last saving has ended.")
        self.doing, self.outcome = what, ""
        work = self._save_model if what == "model" else self._save_labels
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], str]) -> None:
        outcome, self.has_failed = "Saving failed. See the terminal.", True
        try:
            outcome, self.has_failed = work(), False
        except FeatcombError as error:
            outcome = str(error)
        finally:
            logger.info("%s", outcome)
            self.outcome, self.doing = outcome, ""
            self._busy.release()

    def _save_model(self) -> str:
        from featcomb_app import api

        session, training, start = self._session, self._training, self._session.model
        if len(set(session.labels.values())) < 2:
            raise FeatcombError("Give some images different labels first.")
        is_kept = start is not None and start.model.task is session.task
        model = api.train(
            session.list.path,
            task=session.task.name,
            good=self._good_class(),
            crop=training.view.crop,
            intensity_range=training.view.intensity_range,
            from_model=training.model_path if is_kept else None,
            jobs=training.jobs,
        )
        path, self.model = self._write(".model", model.save), model
        said = f"Saved {path}, trained on {model.summary.images:,} labelled images."
        if start and start.summary.images > model.summary.images:
            said += f" The first model had {start.summary.images:,}: train on both to keep them."
        return said

    def _good_class(self) -> str | None:
        """Of two classes, one with boxes and one without, the second."""
        session, start = self._session, self._session.model
        labels = set(session.labels.values())
        if named := self._training.good or (start and start.summary.inspection and start.summary.good_label):
            return session.names.renamed.get(named, named)
        clean = labels - {entry.label for entry in session.list.entries.values() if entry.mask}
        return str(clean.pop()) if session.task.has_classes and (len(labels), len(clean)) == (2, 1) else None

    def _save_labels(self) -> str:
        session, background = self._session, self._background
        while not background.is_current:
            if background.problem:
                raise FeatcombError(background.problem)
            time.sleep(0.05)
        snapshot, entries = background.snapshot, session.list.entries
        guesses = snapshot and snapshot.guesses
        rows = []
        for row in session.in_path_order:
            entry, answer = entries.get(session.paths[row]), guesses and guesses.answer(row)
            name = relative_path(session.paths[row], session.list.path.parent)
            if entry and entry.is_decided:
                rows.append(decided_row(name, entry.label, left_out=entry.is_left_out))
            elif guesses and answer:
                status: Status = (
                    "unfamiliar" if guesses.unfamiliar[row] else "unsure" if answer.is_in_doubt else "ok"
                )
                rows.append(predicted_row(name, Prediction(name, answer.label, answer.confidence, status)))
            elif snapshot and row in snapshot.pool.unreadable:
                failure = Prediction(name, "", None, "error", snapshot.pool.unreadable[row])
                rows.append(predicted_row(name, failure))
            else:
                raise FeatcombError("There are no guesses yet. Give some images different labels first.")

        def write(path: Path) -> None:
            with replacing(path) as file:
                file.write(csv_file(COLUMNS, rows))

        path, own = self._write("-all.csv", write), sum(bool(row["reviewed"]) for row in rows)
        return f"Saved {path}: {session.count:,} rows, of which your {own:,} are marked reviewed."

    def _write(self, ending: str, write: Callable[[Path], None]) -> Path:
        """Only what was saved here, and has not been changed since, is written over."""
        folder, written = self._session.list.path.parent, {}
        self._session.list.check_place()
        record = folder / f".{self._stem}.saved.json"
        with suppress(OSError, ValueError, TypeError):
            written = dict(json.loads(record.read_bytes()))
        for number in itertools.count(1):
            path = folder / f"{self._stem}{f'-{number}' * (number > 1)}{ending}"
            if (version := version_of(path)) is None or list(version[1:]) == written.get(path.name):
                break
        write(path)
        with replacing(record) as file:
            file.write(json.dumps(written | {path.name: (version_of(path) or ())[1:]}).encode())
        return path

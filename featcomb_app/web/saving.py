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

from featcomb_app.datasets.examples import LEAVE_OUT, label_text
from featcomb_app.errors import FeatcombError
from featcomb_app.files import relative_path, replacing
from featcomb_app.images.view import View
from featcomb_app.labelling.label_file import COLUMNS
from featcomb_app.labelling.teaching.background import Background
from featcomb_app.labelling.teaching.label_list import csv_line
from featcomb_app.labelling.teaching.session import Session
from featcomb_app.labelling.versions import version_of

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
        #: The one that teaching started from, or that was saved last. Its maps are shown.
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
        is_kept = start is not None and start.summary.task == session.task
        model = api.train(
            session.list.path,
            task=session.task,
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
        return str(clean.pop()) if session.task == "classes" and (len(labels), len(clean)) == (2, 1) else None

    def _save_labels(self) -> str:
        session, background = self._session, self._background
        while not background.is_current:
            if background.problem:
                raise FeatcombError(background.problem)
            time.sleep(0.05)
        lesson, entries = background.lesson, session.list.entries
        guesses = lesson and lesson.guesses
        lines, own = [b"\xef\xbb\xbf", csv_line(COLUMNS)], 0
        for row in session.in_path_order:
            entry, answer = entries.get(session.paths[row]), guesses and guesses.answer(row)
            cells = {"path": relative_path(session.paths[row], session.list.path.parent), "status": "ok"}
            if entry and entry.is_decided:
                cells["label"] = "" if entry.label is None else label_text(entry.label)
                cells["reviewed"], own = LEAVE_OUT if entry.is_left_out else "yes", own + 1
            elif guesses and answer:
                cells["label"] = cells["predicted"] = label_text(answer.label)
                cells["confidence"] = "" if answer.confidence is None else f"{answer.confidence:.4f}"
                cells["status"] = (
                    "unfamiliar" if guesses.unfamiliar[row] else "unsure" if answer.is_in_doubt else "ok"
                )
            elif lesson and row in lesson.pool.unreadable:
                cells |= {"status": "error", "note": lesson.pool.unreadable[row]}
            else:
                raise FeatcombError("There are no guesses yet. Give some images different labels first.")
            lines.append(csv_line(cells.get(column, "") for column in COLUMNS))

        def write(path: Path) -> None:
            with replacing(path) as file:
                file.writelines(lines)

        path = self._write("-all.csv", write)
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

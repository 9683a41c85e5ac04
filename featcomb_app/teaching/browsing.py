"""A session and its latest snapshot, as the counts and the lists of images that a page shows."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.datasets.examples import name_within
from featcomb_app.tasks.labels import label_text, names_in
from featcomb_app.teaching.session import Session

if TYPE_CHECKING:
    from featcomb_app.teaching.guesses import Guesses
    from featcomb_app.teaching.learner import Snapshot

Filter = Literal["doubtful", "unfamiliar", "mistakes", "labelled", "left-out", "unreadable", "all"]
#: A guess is doubtful from this chance of being wrong, and a label suspect below this probability.
DOUBTFUL_FROM, SUSPECT_BELOW = 0.3, 0.05
FEWEST_TO_SUSPECT = 5
#: Before any features are known, only so many are shown, since the rest can soon be chosen better.
FIRST_SHOWN = 6


class Browser:
    """Make a new one when the session or the snapshot has changed."""

    def __init__(self, session: Session, snapshot: "Snapshot | None") -> None:
        self.snapshot, self._session = snapshot, session
        self.unreadable = snapshot.pool.unreadable if snapshot else {}
        with session.lock:
            self.version, self.names, self.labels = session.version, session.names.known, session.labels
            self._left_out, self._counted = session.left_out, session.counted(self.unreadable)
        self._is_open = self._counted.copy()
        self._is_open[list(self.labels)] = False
        guesses = snapshot and snapshot.guesses
        # For a moment after a renaming, they would bring the old name back.
        self.guesses = guesses if guesses and set(guesses.names) <= set(self.names) else None

    @cached_property
    def overview(self) -> dict[str, Any]:
        labelled = Counter(name for label in self.labels.values() for name in names_in(label))
        guessed, right = {}, None
        if guesses := self.guesses:
            from featcomb_app.teaching.accuracy_estimate import estimate_accuracy

            counts = guesses.assigned[self._is_open].sum(axis=0).tolist()
            guessed = dict(zip(guesses.names, counts, strict=True))
            right = estimate_accuracy(guesses, self.labels, self._counted)
        seen = int(self.snapshot.pool.ready[: self._session.count].sum()) if self.snapshot else 0
        return {
            "names": [
                {"name": one, "labelled": labelled[one], "guessed": guessed.get(one, 0)} for one in self.names
            ],
            "counts": {kind: len(rows) for kind, rows in self._filters.items()}
            | {"open": int(self._is_open.sum())},
            "seen": seen + len(self.unreadable),
            "right": right and asdict(right),
        }

    def item(self, row: int, reason: str = "") -> dict[str, Any]:
        """What a card shows. The person's ``decision`` and the guess, ``present``, are never mixed."""
        session, entry = self._session, self._session.entry(row)
        answer, label = self.guesses and self.guesses.answer(row), label_text(entry.label)
        boxes = re.findall(r"(?:^|;)\s*(\d+),(\d+),(\d+),(\d+)", entry.mask)
        item = {
            "id": row,
            "path": name_within(session.paths[row], session.folder),
            "decision": {"label": label, "left_out": entry.is_left_out} if entry.is_decided else None,
            "boxes": [list(map(int, box)) for box in boxes],
            "reason": reason,
            "choices": [],
            "note": self.unreadable.get(row, ""),
        }
        if self.guesses and answer:
            item |= session.task.card(answer) | {"unfamiliar": bool(self.guesses.unfamiliar[row])}
        return item

    def filtered(self, kind: Filter, name: str | None) -> Indices:
        rows = self._filters[kind]
        return rows[self._having(name)[rows]]

    def suggested(self, count: int, name: str | None, skipped: Collection[int]) -> list[tuple[int, str]]:
        """``skipped`` are those that the person has seen and passed over."""
        is_open, chosen = self._open_ones(name, skipped), []
        if self.snapshot:
            from featcomb_app.teaching.sampling import most_informative

            chosen = most_informative(self.snapshot, list(self.labels), is_open, count)
        return chosen or [(int(row), "") for row in np.flatnonzero(is_open)[: min(count, FIRST_SHOWN)]]

    def alike(self, anchor: int | None, count: int, name: str | None, skipped: Collection[int]) -> list[int]:
        """Without an anchor, those like the surest guess, or else like the most typical image."""
        if not self.snapshot:
            return []
        from featcomb_app.teaching.sampling import look_alikes

        is_open = self._open_ones(name, skipped) & self.snapshot.pool.ready
        if anchor is None and is_open.any():
            uncertainty = np.where(is_open, self.guesses.uncertainty, np.inf) if self.guesses else None
            anchor = (
                self.suggested(1, name, skipped)[0][0] if uncertainty is None else int(uncertainty.argmin())
            )
        if anchor is None or not self.snapshot.pool.ready[anchor]:
            return []
        return look_alikes(self.snapshot, anchor, is_open, count)

    @cached_property
    def _filters(self) -> dict[Filter, Indices]:
        count, none = self._session.count, np.zeros(0, np.intp)
        doubtful = unfamiliar = mistakes = none
        if guesses := self.guesses:
            rows = np.flatnonzero(self._is_open & guesses.exists)
            rows = rows[np.argsort(-guesses.uncertainty[rows], kind="stable")]
            is_doubtful = guesses.uncertainty[rows] >= DOUBTFUL_FROM
            doubtful = rows[is_doubtful] if guesses.names else rows[: len(rows) // 5]
            unfamiliar = rows[guesses.unfamiliar[rows]]
            mistakes = np.array(self._suspected_mistakes(guesses), np.intp)
        filters: dict[Filter, Any] = {
            "doubtful": doubtful,
            "unfamiliar": unfamiliar,
            "mistakes": mistakes,
            "labelled": list(self.labels)[::-1],
            "left-out": self._left_out[::-1],
            "unreadable": list(self.unreadable),
            "all": self._session.in_path_order,
        }
        arrays = {kind: np.asarray(rows, np.intp) for kind, rows in filters.items()}
        return {kind: rows[rows < count] for kind, rows in arrays.items()}

    def _suspected_mistakes(self, guesses: "Guesses") -> list[int]:
        """Another label must be likely, and the given one needs enough images to have been learned."""
        sizes = Counter(name for label in self.labels.values() for name in names_in(label))
        issues = sorted(guesses.label_issues, key=lambda issue: issue.label_probability)
        return [
            issue.row
            for issue in issues
            if issue.label_probability < SUSPECT_BELOW and (issue.confidence or 1) >= 0.5
            if issue.row in self.labels
            if all(sizes[name] >= FEWEST_TO_SUSPECT for name in names_in(self.labels[issue.row]))
        ]

    def _having(self, name: str | None) -> NDArray[np.bool_]:
        """By the label or, where there is none, by the guess."""
        has = np.full(len(self._is_open), name is None)
        if name is not None:
            if self.guesses and name in self.guesses.names:
                has = self.guesses.assigned[:, self.guesses.names.index(name)] & self._is_open
            has[[row for row, label in self.labels.items() if name in names_in(label)]] = True
        return has

    def _open_ones(self, name: str | None, skipped: Collection[int]) -> NDArray[np.bool_]:
        is_open = self._is_open & self._having(name)
        is_open[list(skipped)] = False
        return is_open

"""A session and its latest lesson, as the counts and the lists of images that a page shows."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.datasets.examples import label_text, name_within
from featcomb_app.labelling.teaching.names import names_in
from featcomb_app.labelling.teaching.session import Session

if TYPE_CHECKING:
    from featcomb_app.labelling.teaching.learner import Lesson

Filter = Literal["doubtful", "unfamiliar", "mistakes", "labelled", "left-out", "unreadable", "all"]
#: A guess is doubtful from this chance of being wrong, and a label suspect below this probability.
DOUBTFUL_FROM, SUSPECT_BELOW = 0.3, 0.05
FEWEST_TO_SUSPECT = 5
#: Before any features are known, only so many are shown, since the rest can soon be chosen better.
FIRST_SHOWN = 6


class Browser:
    """Make a new one when the session or the lesson has changed."""

    def __init__(self, session: Session, lesson: "Lesson | None") -> None:
        self.lesson, self._session = lesson, session
        self.unreadable = lesson.pool.unreadable if lesson else {}
        with session.lock:
            self.version, self.names, self.labels = session.version, session.names.known, session.labels
            self._left_out, self._counted = session.left_out, session.counted(self.unreadable)
        self._is_open = self._counted.copy()
        self._is_open[list(self.labels)] = False
        guesses = lesson and lesson.guesses
        # For a moment after a renaming, they would bring the old name back.
        self.guesses = guesses if guesses and set(guesses.names) <= set(self.names) else None

    @cached_property
    def overview(self) -> dict[str, Any]:
        labelled = Counter(name for label in self.labels.values() for name in names_in(label))
        guessed, right = {}, None
        if guesses := self.guesses:
            from featcomb_app.labelling.teaching.right_share import right_share

            guessed = dict(
                zip(guesses.names, guesses.members[self._is_open].sum(axis=0).tolist(), strict=True)
            )
            right = right_share(guesses, self.labels, self._counted)
        return {
            "names": [
                {"name": one, "labelled": labelled[one], "guessed": guessed.get(one, 0)} for one in self.names
            ],
            "counts": {kind: len(rows) for kind, rows in self._filters.items()}
            | {"open": int(self._is_open.sum())},
            "seen": int(self.lesson.pool.ready[: self._session.count].sum()) + len(self.unreadable)
            if self.lesson
            else 0,
            "right": right and asdict(right),
        }

    def item(self, row: int, reason: str = "") -> dict[str, Any]:
        """What a card shows. The person's ``decision`` and the guess, ``present``, are never mixed."""
        session, entry, answer = (
            self._session,
            self._session.entry(row),
            self.guesses and self.guesses.answer(row),
        )
        label = "" if entry.label is None else label_text(entry.label)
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
            from featcomb_app.labelling.choices import choices_of, interval_note, present_label

            item |= {
                "present": present_label(answer, session.task),
                "choices": choices_of(answer, session.task),
            }
            item |= {"note": interval_note(answer), "unfamiliar": bool(self.guesses.unfamiliar[row])}
        return item

    def filtered(self, kind: Filter, name: str | None) -> Indices:
        rows = self._filters[kind]
        return rows[self._having(name)[rows]]

    def suggested(self, count: int, name: str | None, skipped: Collection[int]) -> list[tuple[int, str]]:
        """``skipped`` are those that the person has seen and passed over."""
        is_open, chosen = self._open_ones(name, skipped), []
        if self.lesson:
            from featcomb_app.labelling.teaching.choosing import most_instructive

            chosen = most_instructive(self.lesson, list(self.labels), is_open, count)
        return chosen or [(int(row), "") for row in np.flatnonzero(is_open)[: min(count, FIRST_SHOWN)]]

    def alike(self, anchor: int | None, count: int, name: str | None, skipped: Collection[int]) -> list[int]:
        """Without an anchor, those like the surest guess, or else like the most typical image."""
        if not self.lesson:
            return []
        from featcomb_app.labelling.teaching.choosing import look_alikes

        is_open = self._open_ones(name, skipped) & self.lesson.pool.ready
        if anchor is None and is_open.any():
            doubt = np.where(is_open, self.guesses.doubt, np.inf) if self.guesses else None
            anchor = self.suggested(1, name, skipped)[0][0] if doubt is None else int(doubt.argmin())
        return (
            []
            if anchor is None or not self.lesson.pool.ready[anchor]
            else look_alikes(self.lesson, anchor, is_open, count)
        )

    @cached_property
    def _filters(self) -> dict[Filter, Indices]:
        count, none = self._session.count, np.zeros(0, np.intp)
        doubtful = unfamiliar = mistakes = none
        if guesses := self.guesses:
            rows = np.flatnonzero(self._is_open & guesses.exists)
            rows = rows[np.argsort(-guesses.doubt[rows], kind="stable")]
            doubtful = (
                rows[: len(rows) // 5]
                if guesses.task == "number"
                else rows[guesses.doubt[rows] >= DOUBTFUL_FROM]
            )
            unfamiliar = rows[guesses.unfamiliar[rows]]
            # A name that the guesses don't know yet, or that few images have, has little to speak for it.
            sizes = Counter(name for label in self.labels.values() for name in names_in(label))
            known = {name for name in guesses.names if sizes[name] >= FEWEST_TO_SUSPECT}
            judged = {
                row: label
                for row, label in self.labels.items()
                if guesses.exists[row] and known.issuperset(names_in(label))
            }
            if judged:
                support = guesses.against(judged)[1]
                if guesses.task == "classes":  # Another class must be likely, not merely this one unlikely.
                    support[guesses.doubt[list(judged)] > 0.5] = 1
                mistakes = np.array(list(judged))[
                    np.argsort(support, kind="stable")[: (support < SUSPECT_BELOW).sum()]
                ]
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

    def _having(self, name: str | None) -> NDArray[np.bool_]:
        """By the label or, where there is none, by the guess."""
        has = np.full(len(self._is_open), name is None)
        if name is not None:
            if self.guesses and name in self.guesses.names:
                has = self.guesses.members[:, self.guesses.names.index(name)] & self._is_open
            has[[row for row, label in self.labels.items() if name in names_in(label)]] = True
        return has

    def _open_ones(self, name: str | None, skipped: Collection[int]) -> NDArray[np.bool_]:
        is_open = self._is_open & self._having(name)
        is_open[list(skipped)] = False
        return is_open

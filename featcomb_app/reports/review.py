"""The images whose labels a person can correct in a page, and the rows that the page's script saves."""

from dataclasses import dataclass
from pathlib import Path

from featcomb_app.analysis.results import Audit
from featcomb_app.datasets.examples import escape_undecodable
from featcomb_app.model.prediction import Prediction

MOST_CHOICES = 3


@dataclass(frozen=True)
class Card:
    """``choices`` are labels with their probabilities, if known. The image's present label is the first."""

    path: str
    row: int
    choices: list[tuple[str, float | None]]
    note: str = ""


class Review:
    """Hands out cards. An image has one row however many cards show it, so they cannot disagree."""

    def __init__(self, classes: list[str]) -> None:
        self.classes = classes
        self.rows: list[dict[str, object]] = []
        self._row_of: dict[str, int] = {}

    def _card(self, prediction: Prediction, choices: dict[str, float | None], note: str = "") -> Card:
        offered = list(choices.items())[:MOST_CHOICES]
        row = self._row_of.setdefault(prediction.path, len(self.rows))
        if row == len(self.rows):
            self.rows.append(
                {
                    "path": escape_undecodable(str(Path(prediction.path).absolute())),
                    "confidence": "" if prediction.confidence is None else f"{prediction.confidence:.4f}",
                    "status": prediction.status,
                    "note": escape_undecodable(prediction.note),
                    "predicted": prediction.label,
                }
            )
        return Card(prediction.path, row, offered, note)

    def predicted(self, prediction: Prediction) -> Card:
        choices = {prediction.label: prediction.confidence, **prediction.top}
        return self._card(prediction, choices, prediction.note)


class AuditReview(Review):
    def __init__(self, audit: Audit) -> None:
        super().__init__(audit.classes)
        self._labels = audit.labels
        self._suspects = {suspect.path: suspect for suspect in audit.suspects}

    def labelled(self, path: str, copies: list[str] | None = None) -> Card:
        """Offers the given label, then the suggested one, then those of the image's copies."""
        suspect = self._suspects.get(path)
        choices: dict[str, float | None]
        if suspect:
            choices = {suspect.label: suspect.label_probability, suspect.suggested: suspect.confidence}
            prediction = Prediction(path, suspect.suggested, suspect.confidence, "ok")
        else:
            choices = {self._labels[path]: None}
            prediction = Prediction(path, "", None, "ok")
        for copy in copies or []:
            choices.setdefault(self._labels[copy], None)
        return self._card(prediction, choices)

    def one_of_each_label_first(self, copies: list[str]) -> list[str]:
        """Reordered so that the disagreement shows even when a long set is cut short."""
        firsts = {self._labels[path]: path for path in reversed(copies)}
        return sorted(copies, key=lambda path: firsts[self._labels[path]] != path)

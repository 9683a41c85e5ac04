"""What a person is offered under an image, given a model's answer."""

from featcomb_app.datasets.examples import label_text
from featcomb_app.learning.targets.target import Answer
from featcomb_app.model.prediction import Prediction
from featcomb_app.presets import Task

MOST_CLASSES = 3
MOST_TAGS = 6


def present_label(answer: Answer | Prediction, task: Task) -> str:
    text = label_text(answer.label)
    return "|".join(sorted(text.split("|"))) if task == "tags" else text


def choices_of(answer: Answer | Prediction, task: Task) -> list[tuple[str, float | None]]:
    """Labels with their probabilities. Tags keep their order, so that each has the same key on every card."""
    if task == "tags":
        return sorted(list(answer.top.items())[:MOST_TAGS])
    return list({label_text(answer.label): answer.confidence, **answer.top}.items())[:MOST_CLASSES]


def interval_note(answer: Answer | Prediction) -> str:
    return "" if answer.low is None else f"Probably {answer.low:g} to {answer.high:g}."

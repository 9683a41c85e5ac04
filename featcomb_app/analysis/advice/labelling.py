"""How much of a labelling run needs a person."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from featcomb_app.analysis.advice.advice import Advice, Figure, Inputs, Step, advice
from featcomb_app.text import counted, listed

if TYPE_CHECKING:
    from featcomb_app.labelling.digest import LabellingDigest


def of_labelling(digest: "LabellingDigest", inputs: Inputs) -> Advice:
    counts = digest.statuses
    meanings = {
        f"{counts['unsure']:,} unsure": counts["unsure"],
        f"{counts['unfamiliar']:,} unfamiliar (unlike the training images)": counts["unfamiliar"],
    }
    doubts = [words for words, count in meanings.items() if count]
    verdict = [f"The model marked {listed(doubts)}." if doubts else "No image is unsure or unfamiliar."]
    figure = Figure("Marked ok", counted(counts["ok"]), f"of {counted(digest.images, 'image')}")
    if inputs.trained and (good := inputs.trained.good_label):
        rejected = sum(statuses.total() for name, statuses in digest.per_class.items() if name != good)
        figure = Figure("Rejected", counted(rejected), f"{figure.detail}, as not {good}")
    verdict.append("An answer whose status is ok can still be wrong." * bool(counts["ok"]))
    caveats = [f"{counted(counts['error'], 'image')} could not be read." * bool(counts["error"])]
    return advice(figure, caveats, verdict, _steps(digest, inputs))


def _steps(digest: "LabellingDigest", inputs: Inputs) -> Iterator[Step]:
    for cause, count in digest.causes.most_common(1):
        if count >= 3 and 2 * count > digest.statuses["unfamiliar"]:
            yield Step(
                f"Look at the unfamiliar images ({cause}: {count:,}), and check the camera and the light."
            )
    if digest.images > digest.statuses["error"]:
        where, file = "in the label file", inputs.output or "LABELS"
        if inputs.report:
            where, file = "in the report, download the corrections", "corrections.csv"
        command = ("featcomb", "train", "DATA", file, "--from", inputs.model or "MODEL", "-o", "better.model")
        yield Step(
            f"Correct the least sure answers {where}, and train on them with the earlier DATA:", command
        )

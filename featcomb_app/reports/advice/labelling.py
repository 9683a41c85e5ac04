"""How much of a labelling run needs a person."""

from collections.abc import Iterator

from featcomb_app.labelling.tally import Tally
from featcomb_app.reports.advice.advice import Advice, Figure, Step, advice
from featcomb_app.reports.context import Context
from featcomb_app.text import counted, listed


def of_labelling(tally: Tally, context: Context) -> Advice:
    counts = tally.statuses
    meanings = {
        f"{counts['unsure']:,} unsure": counts["unsure"],
        f"{counts['unfamiliar']:,} unfamiliar (unlike the training images)": counts["unfamiliar"],
    }
    marked = [words for words, count in meanings.items() if count]
    verdict = [f"The model marked {listed(marked)}." if marked else "No image is unsure or unfamiliar."]
    figure = Figure("Marked ok", counted(counts["ok"]), f"of {counted(tally.images, 'image')}")
    if context.trained and (good := context.trained.good_label):
        rejected = sum(statuses.total() for name, statuses in tally.per_class.items() if name != good)
        figure = Figure("Rejected", counted(rejected), f"{figure.detail}, as not {good}")
    verdict.append("An answer whose status is ok can still be wrong." * bool(counts["ok"]))
    caveats = [f"{counted(counts['error'], 'image')} could not be read." * bool(counts["error"])]
    return advice(figure, caveats, verdict, _steps(tally, context))


def _steps(tally: Tally, context: Context) -> Iterator[Step]:
    for cause, count in tally.causes.most_common(1):
        if count >= 3 and 2 * count > tally.statuses["unfamiliar"]:
            yield Step(
                f"Look at the unfamiliar images ({cause}: {count:,}), and check the camera and the light."
            )
    if tally.images > tally.statuses["error"]:
        where, file = "in the label file", context.output or "LABELS"
        if context.report:
            where, file = "in the report, download the corrections", "corrections.csv"
        model = context.model or "MODEL"
        command = "featcomb", "train", "DATA", file, "--from", model, "-o", "better.model"
        yield Step(
            f"Correct the least sure answers {where}, and train on them with the earlier DATA:", command
        )

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from featcomb_app.cli import options
from featcomb_app.cli.terminal import progress, say, say_json, tell
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.prediction import Prediction

if TYPE_CHECKING:
    from featcomb_app.model.contents import Model


def classify(
    model: options.ModelFile,
    images: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE", help="Image files, or - for standard input."),
    ],
    top: Annotated[int, typer.Option(min=1, metavar="K", help="Show the K likeliest classes.")] = 1,
    explain: Annotated[
        bool, typer.Option("--explain", help="Name similar training images, and each feature's contribution.")
    ] = False,
    min_confidence: options.MinConfidence = 0.0,
    maps: options.Maps = None,
    intensity_range: options.Range = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Say what some images are."""
    if folder := next((path for path in images if path.is_dir()), None):
        raise FeatcombError(
            f"{folder} is a folder. To label all its images: featcomb label MODEL DIR -o labels.csv"
        )
    from featcomb_app.api import load
    from featcomb_app.images.survey import say_which_plane
    from featcomb_app.model.postprocessing import Request
    from featcomb_app.parallel.processes import ProcessWorkers
    from featcomb_app.parallel.workers import BATCH, no_progress

    predictor = load(model, intensity_range=intensity_range)
    sources = [sys.stdin.buffer if str(path) == "-" else path for path in images]
    say_which_plane([path for path in images if path.is_file()])
    jobs = 1 if len(images) == 1 else jobs  # Counting the cores would take longer than they save.
    with ProcessWorkers(jobs, progress if len(images) > BATCH else no_progress) as workers:
        answers = predictor.stream(sources, Request(top, explain, min_confidence, maps), workers)
        predictions = [replace(one, path=str(path)) for one, path in zip(answers, images, strict=True)]
    failed = [prediction for prediction in predictions if prediction.status == "error"]
    for prediction in failed:
        tell(f"Warning: Skipped {prediction.path}: {prediction.note}")
    if as_json:
        say_json([prediction.as_json() for prediction in predictions])
    else:
        for prediction in predictions:
            _show(prediction, predictor.model)
    if len(failed) == len(predictions):
        raise FeatcombError("None of the images could be read.")
    if failed:
        tell(f"Warning: Skipped {len(failed)} unreadable image(s) of {len(predictions)}.")


def _show(prediction: Prediction, model: "Model") -> None:
    if prediction.status == "error":
        return
    answers = model.task.describe(prediction)
    if prediction.box and prediction.label != model.summary.good_label:
        answers += f" at {','.join(map(str, prediction.box))}"
    status = "" if prediction.status == "ok" else f" ({prediction.status})"
    say(f"{prediction.path}: {answers}{status}{prediction.note and ': '}{prediction.note}")
    if explanation := prediction.explanation:
        say("  Most similar training images:")
        for neighbour in explanation.neighbours:
            say(f"    {neighbour.similarity:.2f}  {neighbour.path} ({neighbour.label})")
        say("  Each feature's contribution to this answer:")
        for name, lead in explanation.features.items():
            say(f"    {lead:+.2f}  {name}")

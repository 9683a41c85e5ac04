from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, write_report
from featcomb_app.cli.terminal import progress, say, say_table, tell
from featcomb_app.model.prediction import Prediction

#: A folder is counted for the progress bar only up to here, so that the first rows never wait.
MOST_COUNTED = 10_000


def label(
    model: options.ModelFile,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Images, at any depth.", show_default=False)],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="A .csv or .jsonl file to write.")
    ],
    resume: Annotated[bool, typer.Option("--resume", help="Finish a run that was broken off.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing label file.")] = False,
    min_confidence: options.MinConfidence = 0.0,
    sort_into: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also copy the images into class folders here.")
    ] = None,
    link: Annotated[
        bool, typer.Option("--link", help="With --sort-into, make links instead of copies.")
    ] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    report: Report = None,
) -> None:
    """Label every image in a folder.

    The labels go to a file that a person can correct, and that 'train' then takes.
    """
    if resume and overwrite:
        raise typer.BadParameter("give either --resume or --overwrite, not both.")
    if link and sort_into is None:
        raise typer.BadParameter("--link needs --sort-into, the folder to make the links in.")
    from featcomb_app.api import load, open_workers
    from featcomb_app.labelling.digest import LabellingDigest
    from featcomb_app.labelling.run import label_folder
    from featcomb_app.model.file import model_digest
    from featcomb_app.model.predictor import Request

    predictor, request, digest = load(model), Request(min_confidence=min_confidence), LabellingDigest()
    identity = f"{model_digest(predictor.model)} {min_confidence}"
    with _hinting_at_resume(), open_workers(jobs, scheduler, progress) as workers:

        def predict(paths: Iterable[Path]) -> Iterator[Prediction]:
            paths = iter(paths)
            head = list(islice(paths, MOST_COUNTED))
            return predictor.stream(
                chain(head, paths), request, workers, len(head) if len(head) < MOST_COUNTED else None
            )

        for prediction in label_folder(
            predict,
            folder,
            output,
            run_identity=identity,
            resume=resume,
            overwrite=overwrite,
            sort_into=sort_into,
            link=link,
        ):
            digest.add(prediction)
            if prediction.status == "error":
                tell(f"Warning: Skipped {prediction.path}: {prediction.note}")

    rows = [
        (name, counts["ok"], counts["unsure"], counts["unfamiliar"])
        for name, counts in sorted(digest.per_class.items())
    ]
    say_table(["class", "ok", "unsure", "unfamiliar"], rows, numbers=[1, 2, 3])
    say(f"Wrote {digest.images} rows to {output}.")
    if unreadable := digest.statuses["error"]:
        say(f"{unreadable} image(s) could not be read.")
    write_report(report, "labelling_page", digest, predictor.classes)


@contextmanager
def _hinting_at_resume() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        tell("Stopped. To go on from here, run the same command with --resume (and without --overwrite).")
        raise

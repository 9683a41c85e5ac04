import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, say_advice, write_report
from featcomb_app.cli.terminal import progress, say, say_table, tell
from featcomb_app.tasks.prediction import Status

if TYPE_CHECKING:
    from featcomb_app.labelling.job import Job
    from featcomb_app.labelling.tally import Tally


def label(
    model: options.ModelFile,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Images, at any depth.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="A .csv or .jsonl file to write.")
    ],
    resume: Annotated[bool, typer.Option("--resume", help="Finish a run that was broken off.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing label file.")] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep adding rows as files arrive. It goes on where it stopped.")
    ] = False,
    min_confidence: options.MinConfidence = 0.0,
    maps: options.Maps = None,
    sort_into: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also copy the images into class folders here.")
    ] = None,
    link: Annotated[
        bool, typer.Option("--link", help="With --sort-into, make links instead of copies.")
    ] = False,
    intensity_range: options.Range = None,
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
    from featcomb_app import api
    from featcomb_app.labelling.job import Job
    from featcomb_app.model.postprocessing import Request
    from featcomb_app.parallel.workers import no_progress
    from featcomb_app.reports.advice.labelling import of_labelling
    from featcomb_app.reports.context import Context

    predictor = api.load(model, intensity_range=intensity_range)
    context = Context(model=model, data=(folder,), output=output, report=report).with_model(predictor.model)
    settings: dict[str, Any] = {"overwrite": overwrite, "sort_into": sort_into, "link": link}
    if watch:
        with api.open_workers(jobs, scheduler, no_progress) as workers:
            request = Request(min_confidence=min_confidence, maps=maps)
            tally = _watch(Job.of(predictor, folder, output, request, workers, **settings))
        say(f"Added {tally.images} rows to {output}.")
    else:
        settings |= {"min_confidence": min_confidence, "maps": maps, "resume": resume}
        with _hinting_at_resume():
            result = api.label(
                predictor, folder, output, jobs=jobs, scheduler=scheduler, progress=progress, **settings
            )
        tally, statuses = result.tally, list[Status](["ok", "unsure", "unfamiliar"])
        per_class = result.per_class or {"all": result.statuses}
        rows = [(name, *(counts[status] for status in statuses)) for name, counts in per_class.items()]
        say_table([tally.task.nouns[0] if result.per_class else "images", *statuses], rows, numbers=[1, 2, 3])
        say(f"Wrote {result.images} rows to {output}.")
    write_report("labelling_page", tally, predictor.classes, context=context)
    say_advice(of_labelling(tally, context))


def _watch(job: "Job") -> "Tally":
    """Until Ctrl-C, or a service manager's signal to end."""
    from featcomb_app.labelling.loop import label_images
    from featcomb_app.labelling.tally import Tally
    from featcomb_app.labelling.watching import Watch

    tally = Tally(job.task)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(label_images(Watch(job))) as predictions:
        for prediction in predictions:
            tally.add(prediction)
            if prediction.status != "error":
                say(f"{prediction.path}: {prediction.label} ({prediction.status})")
                sys.stdout.flush()
    return tally


@contextmanager
def _hinting_at_resume() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        tell("Stopped. To go on from here, run the same command with --resume (and without --overwrite).")
        raise

from pathlib import Path
from typing import Annotated

import typer

from featcomb_app.cli import options, terminal
from featcomb_app.cli.inspect import show_model
from featcomb_app.cli.report import Report, reading_options


def train(
    command: typer.Context,
    data: options.Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to save the model.")],
    task: options.Task = None,
    target: options.Target = None,
    images: options.Images = None,
    good: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="The class of good images, or none.  [default: by its name]"),
    ] = None,
    masks: options.Masks = None,
    max_missed: Annotated[
        float | None,
        typer.Option(parser=options.share, metavar="P", help="Let at most this share of bad images pass."),
    ] = None,
    max_rejected: Annotated[
        float | None,
        typer.Option(parser=options.share, metavar="P", help="Or reject at most this share of good ones."),
    ] = None,
    preset: options.PresetName = None,
    features: options.Features = None,
    coding: options.Coding = None,
    pooling: options.Pooling = None,
    words: options.Words = None,
    size: options.Size = None,
    crop: options.Crop = None,
    intensity_range: options.Range = None,
    from_model: Annotated[
        Path | None,
        typer.Option("--from", metavar="MODEL", help="Keep its vocabularies, so only new images cost time."),
    ] = None,
    group_by_subfolder: options.GroupBySubfolder = False,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
    report: Report = None,
) -> None:
    """Learn a model from labelled images.

    For the same file, a later DATA overrides an earlier one, so corrections go last.
    """
    from featcomb_app import api
    from featcomb_app.model.file import check_replaceable
    from featcomb_app.reports.advice.advice import task_option
    from featcomb_app.reports.context import Context

    check_replaceable(output)
    if report and report.resolve() == output.resolve():
        raise typer.BadParameter("it is the same file as the model.", param_hint="--report")
    predictor = api.train(**options.for_api(command, "output"))
    predictor.save(output)
    terminal.tell(f"Saved the model {output}")
    summary = predictor.summary
    reading = reading_options(command.params | {"target": target or ",".join(summary.target)})
    reading = task_option(summary.task) + reading
    show_model(
        predictor.model, as_json, Context(model=output, data=tuple(data), options=reading, report=report)
    )

from pathlib import Path
from typing import Annotated, Any

import typer

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, say_advice, say_tables, write_report
from featcomb_app.cli.terminal import say, say_json


def compare(
    command: typer.Context,
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA", help="Labelled images, or .npz or .mat files of distances."),
    ],
    methods: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Combiners (average, simple-mkl, lp-beta, iac, ...) or codings (hard, llc, glsc, ...). "
            "'combiners' and 'codings' stand for all of them.",
        ),
    ] = None,
    train_per_class: Annotated[
        Any,
        typer.Option(
            parser=options.whole_numbers,
            metavar="N,...",
            help="Training sizes.  [default: half of the smallest class]",
        ),
    ] = None,
    splits: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Random splits.  [default: 3]")
    ] = None,
    split_file: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Use these splits instead of random ones.")
    ] = None,
    target: options.Target = None,
    images: options.Images = None,
    features: options.Features = None,
    coding: options.Coding = None,
    pooling: options.Pooling = None,
    words: options.Words = None,
    size: options.Size = None,
    crop: options.Crop = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
    report: Report = None,
) -> None:
    """Compare combiners or codings on the same splits.

    Combiners get the IAC paper's eight features, and codings get sift, unless --features says otherwise.
    """
    if split_file and (splits or train_per_class):
        raise typer.BadParameter("--split-file takes the place of --splits and --train-per-class.")
    from featcomb_app import api
    from featcomb_app.reports import tables
    from featcomb_app.reports.advice.comparison import of_comparison
    from featcomb_app.reports.context import Context

    result = api.compare(**options.for_api(command), curves=report is not None)
    if as_json:
        say_json(result)
    else:
        say(f"{result.images:,} images in {len(result.classes)} classes. Accuracy is the class mean.")
        say_tables(*(table for one in result.rounds for table in tables.methods(one)))
    write_report("comparison_page", result, context=Context(data=tuple(data), report=report))
    if not as_json:
        say_advice(of_comparison(result))

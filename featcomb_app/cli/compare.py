from pathlib import Path
from typing import Annotated

import typer

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, say_advice, say_tables, write_report
from featcomb_app.cli.terminal import progress, say, say_json


def compare(
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA", help="Labelled images, or .npz or .mat files of distances.", show_default=False
        ),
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
        str | None,
        typer.Option(metavar="N,...", help="Training sizes.  [default: half of the smallest class]"),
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
    sizes, box = options.whole_numbers(train_per_class, "--train-per-class"), options.crop_box(crop)
    if split_file and (splits or sizes):
        raise typer.BadParameter("--split-file takes the place of --splits and --train-per-class.")
    from featcomb_app import api
    from featcomb_app.reports import tables
    from featcomb_app.reports.advice.advice import Inputs
    from featcomb_app.reports.advice.comparison import of_comparison
    from featcomb_app.reports.context import PageContext

    result = api.compare(
        data,
        methods=methods,
        train_per_class=sizes,
        splits=splits,
        split_file=split_file,
        curves=report is not None,
        target=target,
        images=images,
        features=features,
        coding=coding,
        pooling=pooling,
        words=words,
        size=size,
        crop=box,
        encoding=encoding,
        seed=seed,
        cache=not no_cache,
        jobs=jobs,
        progress=progress,
    )
    if as_json:
        say_json(result)
    else:
        say(f"{result.images:,} images in {len(result.classes)} classes. Accuracy is the class mean.")
        say_tables(*(table for one in result.rounds for table in tables.methods(one)))
    write_report("comparison_page", result, context=PageContext.of(Inputs(data=tuple(data), report=report)))
    if not as_json:
        say_advice(of_comparison(result))

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, write_report
from featcomb_app.cli.terminal import percent, progress, say, say_json, say_table

if TYPE_CHECKING:
    from featcomb_app.analysis.results import Comparison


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
    (say_json if as_json else _show)(result)
    write_report(report, "comparison_page", result)


def _show(result: "Comparison") -> None:
    say(f"{result.images} images in {len(result.classes)} classes. Accuracy is the mean per-class recall.")
    for one in result.rounds:
        say()
        size = (
            "Given splits"
            if one.train_per_class is None
            else f"{one.train_per_class} training images a class"
        )
        say(f"{size}, {one.splits} split(s).")
        say(f"Features and kernels, which the methods share, took {one.kernel_seconds:.1f} s a split.")
        for title, results in (("method", one.methods), ("single feature", one.single_features)):
            if results:
                rows = [
                    (row.name, percent(row.accuracy), f"{100 * row.spread:.1f}", f"{row.seconds:.2f}")
                    for row in results
                ]
                say()
                say_table([title, "accuracy", "spread", "seconds"], rows, numbers=[1, 2, 3])

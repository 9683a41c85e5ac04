from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from featcomb_app.analysis.results import Audit
from featcomb_app.cli import options
from featcomb_app.cli.report import Report, write_report
from featcomb_app.cli.terminal import percent, progress, say, say_json

MOST_SHOWN = 20


def audit(
    data: options.Data,
    against: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="Also list the images that this other set has copies of."),
    ] = None,
    preset: options.PresetName = None,
    features: options.Features = None,
    size: options.Size = None,
    crop: options.Crop = None,
    group_by_subfolder: options.GroupBySubfolder = False,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
    report: Report = None,
) -> None:
    """Find what is wrong with a set of labelled images.

    It lists likely wrong labels, duplicates, outliers, and classes that are too small.
    """
    box = options.crop_box(crop)
    from featcomb_app.analysis import audit as analysis
    from featcomb_app.datasets.examples import Reading
    from featcomb_app.datasets.reading import read_examples
    from featcomb_app.parallel.processes import ProcessWorkers
    from featcomb_app.training.options import Options

    settings = Options(preset=preset, features=features, size=size, crop=box, seed=seed, cache=not no_cache)
    images = read_examples(
        data, Reading(encoding=encoding, group_by_subfolder=group_by_subfolder), purpose="all"
    )
    others = None
    if against:
        others = read_examples([against], Reading(encoding=encoding), purpose="all")
    with ProcessWorkers(jobs, progress) as workers:
        result = analysis.audit(images, others, settings, workers)
    (say_json if as_json else _show)(result)
    write_report(report, "audit_page", result)


def _show(result: Audit) -> None:
    say(f"{result.images} images in {len(result.classes)} classes.")
    _section(
        "Labels to check, the most doubtful first",
        [
            f"{one.path}: {one.label}, but looks like {one.suggested} ({percent(one.confidence)})"
            for one in result.suspects
        ],
    )
    _section(
        "Copies with different labels",
        [", ".join(f"{path} ({result.labels[path]})" for path in paths) for paths in result.conflicts],
    )
    _section("Sets of copies", [", ".join(paths) for paths in result.duplicates])
    _section("Outliers", result.outliers)
    _section(
        "Classes that are too small",
        [f"{name}: {size} image(s)" for name, size in result.small_classes.items()],
    )
    if result.leaks is not None:
        _section(
            "Images with a copy in the other set", [f"{leak.path} = {leak.other}" for leak in result.leaks]
        )


def _section(title: str, lines: Sequence[str]) -> None:
    say()
    say(f"{title}: {len(lines) or 'none'}")
    for line in lines[:MOST_SHOWN]:
        say(f"  {line}")
    if len(lines) > MOST_SHOWN:
        say(f"  and {len(lines) - MOST_SHOWN} more: use --report or --json")

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, given_options, say_advice, write_report
from featcomb_app.cli.terminal import progress, say, say_json
from featcomb_app.text import counted, listed, percent

if TYPE_CHECKING:
    from featcomb_app.analysis.results import Audit, Leak

MOST_SHOWN = 20


def audit(
    data: options.Data,
    against: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="Also list the images that this other set has copies of."),
    ] = None,
    clean: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.csv",
            help="Write a list to train on: no copies or conflicts, with groups and splits.",
        ),
    ] = None,
    task: options.Task = None,
    target: options.Target = None,
    images: options.Images = None,
    masks: options.Masks = None,
    preset: options.PresetName = None,
    features: options.Features = None,
    size: options.Size = None,
    crop: options.Crop = None,
    intensity_range: options.Range = None,
    group_by_subfolder: options.GroupBySubfolder = False,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
    report: Report = None,
) -> None:
    """Find what is wrong with a set of labelled images.

    It lists likely wrong labels, copies, near-duplicates, outliers, and classes that are too small.
    """
    box = options.crop_box(crop)
    from featcomb_app import api
    from featcomb_app.reports.advice.advice import Inputs
    from featcomb_app.reports.advice.audit import of_audit
    from featcomb_app.reports.context import PageContext
    from featcomb_app.tasks.registry import TASKS

    result = api.audit(
        data,
        against=against,
        clean=clean,
        task=task,
        target=target,
        images=images,
        masks=masks,
        preset=preset,
        features=features,
        size=size,
        crop=box,
        intensity_range=options.intensity_range(intensity_range),
        group_by_subfolder=group_by_subfolder,
        encoding=encoding,
        seed=seed,
        cache=not no_cache,
        jobs=jobs,
        progress=progress,
    )
    if as_json:
        say_json(result)
    else:
        say(TASKS[result.task].extent(result.images, result.classes))
        _show(result)
    reading = given_options(
        task=task,
        target=target,
        images=images,
        masks=masks,
        preset=preset,
        crop=crop,
        range=intensity_range,
        group_by_subfolder=group_by_subfolder,
        encoding=encoding,
    )
    inputs = Inputs(data=tuple(data), against=against, options=reading, output=clean, report=report)
    context = PageContext.of(inputs, task=TASKS[result.task], view=result.view, decisions=result.decisions)
    write_report("audit_page", result, context=context)
    if not as_json:
        say_advice(of_audit(result, inputs))


def _show(result: "Audit") -> None:
    _section(
        "Doubtful labels, the worst first",
        [
            f"{one.path}: {one.label or 'no tags'}, but looks like {one.suggested or 'no tags'}"
            + (f" ({percent(one.confidence)})" if one.confidence else "")
            for one in result.suspects
        ],
    )
    _section(
        "Copies with different labels, within this set",
        [", ".join(f"{path} ({result.labels[path]})" for path in paths) for paths in result.conflicts],
    )
    _section("Sets of copies", [", ".join(paths) for paths in result.duplicates])
    _section(
        "Groups of near-duplicates, which training holds out together",
        [listed(paths) for paths in result.related],
    )
    _section("Outliers", result.outliers)
    _section(
        "Classes that are too small",
        [f"{name}: {counted(size, 'image')}" for name, size in result.small_classes.items()],
    )
    if result.leaks is not None:
        _section("Images with a copy or a near-duplicate in the other set", list(map(_leak, result.leaks)))
        _section(
            "Of those, with a different label there",
            [_leak(one) for one in result.leaks if one.label != one.other_label],
        )


def _leak(leak: "Leak") -> str:
    return f"{leak.path} ({leak.label}) {'=' if leak.is_copy else '~'} {leak.other} ({leak.other_label})"


def _section(title: str, lines: Sequence[str]) -> None:
    if lines:
        say()
        say(f"{title}: {len(lines):,}")
    for line in lines[:MOST_SHOWN]:
        say(f"  {line}")
    if len(lines) > MOST_SHOWN:
        say(f"  and {len(lines) - MOST_SHOWN} more: use --report or --json")

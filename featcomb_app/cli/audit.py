from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, reading_options, say_advice, write_report
from featcomb_app.cli.terminal import say, say_json
from featcomb_app.text import counted, listed, percent

if TYPE_CHECKING:
    from featcomb_app.analysis.results import Audit, Leak, Suspect

MOST_SHOWN = 20


def audit(
    command: typer.Context,
    data: options.Data,
    against: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="Also list the images that this other set has copies of."),
    ] = None,
    clean: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.csv", help="Write a list without copies or conflicts, with groups and splits."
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
    from featcomb_app import api
    from featcomb_app.reports.advice.audit import of_audit
    from featcomb_app.reports.context import Context
    from featcomb_app.tasks.registry import TASKS

    result = api.audit(**options.for_api(command))
    if as_json:
        say_json(result)
    else:
        say(TASKS[result.task].extent(result.images, result.classes))
        _show(result)
    reading = reading_options(command.params, "task", "masks", "preset")
    context = Context(data=tuple(data), against=against, options=reading, output=clean, report=report)
    context = replace(context, task=TASKS[result.task], view=result.view, decisions=result.decisions)
    write_report("audit_page", result, context=context)
    if not as_json:
        say_advice(of_audit(result, context))


def _show(result: "Audit") -> None:
    conflicts = [", ".join(f"{path} ({result.labels[path]})" for path in paths) for paths in result.conflicts]
    small = [f"{name}: {counted(size, 'image')}" for name, size in result.small_classes.items()]
    _section("Doubtful labels, the worst first", list(map(_suspect, result.suspects)))
    _section("Copies with different labels, within this set", conflicts)
    _section("Sets of copies", [", ".join(paths) for paths in result.duplicates])
    _section(
        "Groups of near-duplicates, which training holds out together", list(map(listed, result.related))
    )
    _section("Outliers", result.outliers)
    _section("Classes that are too small", small)
    if result.leaks is not None:
        _section("Images with a copy or a near-duplicate in the other set", list(map(_leak, result.leaks)))
        differing = [_leak(one) for one in result.leaks if one.label != one.other_label]
        _section("Of those, with a different label there", differing)


def _suspect(one: "Suspect") -> str:
    confidence = f" ({percent(one.confidence)})" if one.confidence else ""
    return f"{one.path}: {one.label or 'no tags'}, but looks like {one.suggested or 'no tags'}{confidence}"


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
